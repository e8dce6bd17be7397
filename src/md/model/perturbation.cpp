#include "md/model/perturbation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "md/model/interaction_table.hpp"

namespace wavemd::md {
namespace {

bool isPerturbedAtom(const Topology& topology, int atom) {
    return std::ranges::binary_search(topology.perturbedAtoms, atom, {}, &PerturbedAtom::atom);
}

bool hasPerturbedEntry(const InteractionList& list) {
    for (std::size_t i = 0; i < list.size(); ++i) {
        if (list.isPerturbed(i)) return true;
    }
    return false;
}

bool changesWithLambda(const System& system, InteractionKind kind, std::size_t i) {
    const InteractionList& list = system.topology.interactions[kind];
    if (list.isPerturbed(i)) return true;
    if (kind == InteractionKind::pair) {
        return std::ranges::any_of(list.atoms(i), [&](int atom) { return isPerturbedAtom(system.topology, atom); });
    }
    const PressureCouplingSettings& barostat = system.settings.barostat;
    return kind == InteractionKind::positionRestraint && !barostat.restraintCentresB.empty() &&
           barostat.restraintCentresB != barostat.restraintCentres;
}

void keepInteractions(System& system, bool perturbed) {
    for (const InteractionRow& row : interactionTable) {
        InteractionList& list = system.topology.interactions[row.kind];
        std::vector<int> kept;
        for (std::size_t i = 0; i < list.size(); ++i) {
            if (changesWithLambda(system, row.kind, i) != perturbed) continue;
            kept.push_back(list.parameterIndex(i));
            kept.insert(kept.end(), list.atoms(i).begin(), list.atoms(i).end());
        }
        list.entries = std::move(kept);
    }
}

}  // namespace

int addTypeWithoutLj(Topology& topology) {
    const std::size_t count = topology.ljTypeCount;
    std::vector<LennardJones> table((count + 1) * (count + 1));
    for (std::size_t at = 0; at < count * count; ++at) table[at + at / count] = topology.ljTable[at];
    topology.ljTable = std::move(table);
    return topology.ljTypeCount++;
}

Lambda lambdaOf(InteractionKind kind) {
    const bool restrains = rowOf(kind).family == Family::restraint || kind == InteractionKind::restraintBond;
    return restrains ? Lambda::restraint : Lambda::bonded;
}

void setStandIn(System& system) {
    Topology& topology = system.topology;
    const Lambdas lambdas = system.settings.startLambdas();
    for (const auto& [atom, mass, charge, type] : topology.perturbedAtoms) {
        topology.masses[atom] = mixed(mass, lambdas[Lambda::mass]);
        topology.charges[atom] = std::ranges::max(charge, {}, [](float each) { return std::abs(each); });
        topology.ljTypes[atom] = std::ranges::max(type, {}, [&](int each) { return topology.lj(each, each).c12; });
    }
    for (const InteractionRow& row : interactionTable) {
        InteractionList& list = topology.interactions[row.kind];
        for (std::size_t set = 0; set < list.ends.size(); ++set) {
            const auto& [a, b] = list.ends[set];
            for (std::size_t k = 0; k < a.size(); ++k)
                list.parameters[set][k] = mixed<double>({a[k], b[k]}, lambdas[lambdaOf(row.kind)]);
        }
    }
}

System endState(System system, int end) {
    Topology& topology = system.topology;
    for (const auto& [atom, mass, charge, type] : std::exchange(topology.perturbedAtoms, {})) {
        topology.masses[atom] = mass.at(end);
        topology.charges[atom] = charge.at(end);
        topology.ljTypes[atom] = type.at(end);
    }
    for (const InteractionRow& row : interactionTable) {
        InteractionList& list = topology.interactions[row.kind];
        std::ranges::transform(std::exchange(list.ends, {}), list.parameters.begin(),
                               [&](const Ends<InteractionParameters>& ends) { return ends.at(end); });
    }
    PressureCouplingSettings& barostat = system.settings.barostat;
    if (end == 1 && !barostat.restraintCentresB.empty()) barostat.restraintCentres = barostat.restraintCentresB;
    barostat.restraintCentresB.clear();
    system.settings.alchemy = {};
    return system;
}

System perturbedPart(System system) {
    keepInteractions(system, true);
    return system;
}

System unperturbedPart(System system) {
    keepInteractions(system, false);
    const int withoutLj = addTypeWithoutLj(system.topology);
    for (PerturbedAtom& atom : system.topology.perturbedAtoms) {
        atom.charge = {};
        atom.ljType = {withoutLj, withoutLj};
    }
    return endState(std::move(system), 0);
}

System withLongRangeOf(System system, Lambda which) {
    Settings& settings = system.settings;
    if (which != Lambda::coulomb) {
        settings.coulomb.kind = CoulombKind::cutOff;
        settings.electricField = {};
    }
    if (which != Lambda::vdw) {
        settings.vdw.kind = VdwKind::cutOff;
        settings.vdw.dispersionCorrection = DispersionCorrection::none;
        // The walls stay, since they set the height of the mesh.
        for (Wall& wall : settings.walls.sides) wall.ljType = addTypeWithoutLj(system.topology);
    }
    return system;
}

bool perturbsAtoms(const Topology& topology, Lambda which) {
    return std::ranges::any_of(topology.perturbedAtoms, [&](const PerturbedAtom& atom) {
        if (which == Lambda::mass) return atom.mass[0] != atom.mass[1];
        return which == Lambda::coulomb ? atom.charge[0] != atom.charge[1] : atom.ljType[0] != atom.ljType[1];
    });
}

bool perturbsConstraints(const Topology& topology) {
    return hasPerturbedEntry(topology.interactions[InteractionKind::constraint]);
}

std::vector<float> chargesAt(const Topology& topology, const Lambdas& lambdas) {
    std::vector<float> charges = topology.charges;
    for (const PerturbedAtom& atom : topology.perturbedAtoms)
        charges[atom.atom] = mixed(atom.charge, lambdas[Lambda::coulomb]);
    return charges;
}

Ends<double> totalMasses(const Topology& topology) {
    Ends<double> totals{};
    totals.fill(std::accumulate(topology.masses.begin(), topology.masses.end(), 0.0));
    for (const PerturbedAtom& atom : topology.perturbedAtoms) {
        for (const int end : {0, 1}) totals.at(end) += double{atom.mass.at(end)} - topology.masses[atom.atom];
    }
    return totals;
}

std::vector<std::string> unsupportedPerturbations(const System& system) {
    using enum InteractionKind;
    const Topology& topology = system.topology;
    const AlchemySettings& alchemy = system.settings.alchemy;
    std::vector<std::string> names;
    for (const InteractionKind kind : {restrictedAngle, restrictedTorsion, bendingTorsion}) {
        if (hasPerturbedEntry(topology.interactions[kind]))
            names.push_back(std::string("a perturbed interaction ") + rowOf(kind).energyName);
    }
    const auto changesMass = [&](int atom) {
        const auto found = std::ranges::lower_bound(topology.perturbedAtoms, atom, {}, &PerturbedAtom::atom);
        return found != topology.perturbedAtoms.end() && found->atom == atom && found->mass[0] != found->mass[1];
    };
    for (std::size_t i = 0; i < topology.interactions[settle].size(); ++i) {
        if (std::ranges::none_of(topology.interactions[settle].atoms(i), changesMass)) continue;
        names.emplace_back("perturbed masses under SETTLE");
        break;
    }
    const auto [x, y, z] = system.settings.electricField;
    if ((x.amplitude != 0 || y.amplitude != 0 || z.amplitude != 0) && perturbsAtoms(topology, Lambda::coulomb))
        names.emplace_back("an electric field with perturbed charges");
    if (alchemy.walks() && system.settings.integrator != Integrator::velocityVerlet)
        names.emplace_back("an expanded ensemble or simulated tempering without integrator = md-vv");
    if (alchemy.walks() && alchemy.rate != 0) names.emplace_back("delta-lambda in an expanded ensemble");
    if (alchemy.walk.byTransitions() && 2 * alchemy.walk.offsetRange >= std::ssize(alchemy.states))
        names.emplace_back("a weight-c-range of half the number of states or more");
    return names;
}

}  // namespace wavemd::md
