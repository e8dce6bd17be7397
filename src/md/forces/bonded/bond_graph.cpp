#include "md/forces/bonded/bond_graph.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "md/forces/bonded/geometry.hpp"
#include "md/model/interaction_table.hpp"
#include "md/model/system.hpp"
#include "md/model/units.hpp"
#include "md/neighbours/mobility.hpp"

namespace wavemd::md {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();
constexpr double constraintSlack = 1.1;

/// 40 kT, and no less than at room temperature.
double unreachableEnergyOf(const System& system) {
    return 40 * boltzmann * std::max(expectedTemperature(system), 300.);
}

double bondReach(InteractionKind kind, const InteractionParameters& p, double unreachableEnergy) {
    switch (kind) {
        case InteractionKind::bond:
        case InteractionKind::harmonicPotential:
            return p[1] > 0 ? p[0] + std::sqrt(2 * unreachableEnergy / p[1]) : unbounded;
        case InteractionKind::gromosBond:
            return p[1] > 0 ? std::sqrt(p[0] + 2 * std::sqrt(unreachableEnergy / p[1])) : unbounded;
        case InteractionKind::feneBond: return p[0];
        case InteractionKind::constraint:
        case InteractionKind::settle: return p[0] * constraintSlack;
        default: return unbounded;
    }
}

/// A site stays near its first constructing atom if it has a fixed distance, or its constructing atoms are neighbours.
bool staysNear(const Topology& topology, InteractionKind kind, std::span<const int> atoms) {
    using enum InteractionKind;
    if (kind == siteN) return false;
    if (kind != site2 && kind != site3 && kind != site3Out) return true;
    return std::ranges::all_of(atoms.subspan(2), [&](int other) {
        return std::ranges::binary_search(topology.exclusions.of(atoms[1]), other);
    });
}

/// Calls visit(i, j, reach). A bond that starts stretched reaches at least that far.
template <class Visit>
void forEdges(const System& system, const Visit& visit) {
    using enum InteractionKind;
    const Topology& topology = system.topology;
    const auto box = Box<float>::from(system.start.box.as<float>(), system.settings.periodicAxes);
    const double energy = unreachableEnergyOf(system);
    const double siteSlack = 0.02 * system.settings.longestCutOff();
    const auto atStart = [&](int i, int j) -> double {
        return norm(shortestImage(box, system.start.x[i] - system.start.x[j]));
    };
    for (const InteractionKind kind :
         {bond, gromosBond, morseBond, connection, harmonicPotential, feneBond, constraint, settle}) {
        const InteractionList& list = topology.interactions[kind];
        for (std::size_t i = 0; i < list.size(); ++i) {
            const int first = list.atoms(i)[0];
            for (const int other : list.atoms(i).subspan(1)) {
                visit(first, other, std::max(bondReach(kind, list.parametersOf(i), energy), atStart(first, other)));
            }
        }
    }
    for (const InteractionRow& row : interactionTable) {
        if (row.family != Family::site) continue;
        const InteractionList& list = topology.interactions[row.kind];
        for (std::size_t i = 0; i < list.size(); ++i) {
            const std::span<const int> atoms = list.atoms(i);
            visit(atoms[0], atoms[1],
                  staysNear(topology, row.kind, atoms) ? 1.5 * atStart(atoms[0], atoms[1]) + siteSlack : unbounded);
        }
    }
}

/// How far an atom's excluded partners can get from it, along paths through those partners.
class PartnerReach {
public:
    const std::vector<float>& from(const BondGraph& graph, int atom, std::span<const int> partners) {
        reach_.assign(partners.size(), std::numeric_limits<float>::infinity());
        pending_.assign(1, {atom, 0});
        for (std::size_t next = 0; next < pending_.size(); ++next) {
            const BondGraph::Edge path = pending_[next];
            for (const BondGraph::Edge& edge : graph.edgesOf(path.atom)) {
                const auto found = std::ranges::lower_bound(partners, edge.atom);
                if (found == partners.end() || *found != edge.atom) continue;
                float& known = reach_[found - partners.begin()];
                if (path.reach + edge.reach >= known) continue;
                known = path.reach + edge.reach;
                pending_.push_back({edge.atom, known});
            }
        }
        return reach_;
    }

private:
    std::vector<float> reach_;
    std::vector<BondGraph::Edge> pending_;
};

}  // namespace

BondGraph::BondGraph(const System& system) : starts_(system.topology.atomCount() + 1) {
    forEdges(system, [&](int i, int j, double) {
        ++starts_[i];
        ++starts_[j];
    });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    edges_.resize(starts_.back());
    forEdges(system, [&](int i, int j, double reach) {
        edges_[--starts_[i]] = {j, static_cast<float>(reach)};
        edges_[--starts_[j]] = {i, static_cast<float>(reach)};
    });
}

std::vector<Int2> looseExclusions(const System& system) {
    const Settings& settings = system.settings;
    const Topology& topology = system.topology;
    const bool ljMesh = settings.vdw.kind == VdwKind::pme;
    if (settings.coulomb.kind != CoulombKind::pme && !ljMesh) return {};
    const double cutOff = ljMesh ? std::min(settings.vdw.cutOff, settings.coulomb.cutOff) : settings.coulomb.cutOff;
    const BondGraph graph(system);
    PartnerReach partnerReach;
    std::vector<Int2> pairs;
    for (int i = 0; i < topology.atomCount(); ++i) {
        const std::span<const int> partners = topology.exclusions.of(i);
        if (partners.empty() || partners.back() < i || (!ljMesh && topology.charges[i] == 0)) continue;
        const std::vector<float>& reach = partnerReach.from(graph, i, partners);
        for (std::size_t k = 0; k < partners.size(); ++k) {
            const int j = partners[k];
            if (j > i && reach[k] >= cutOff && (ljMesh || topology.charges[j] != 0)) pairs.push_back({i, j});
        }
    }
    return pairs;
}

}  // namespace wavemd::md
