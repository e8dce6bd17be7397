#include "md/forces/bonded/cmap.hpp"
#include "md/forces/bonded/kinds.hpp"
#include "md/forces/bonded/polymer_terms.hpp"
#include "md/forces/bonded/restraints.hpp"
#include "md/reference/forces/parts.hpp"

namespace wavemd::md::reference {
namespace {

void addPlainKinds(const Frame& frame, ForceResult& result) {
    for (const auto& [kind, energyTerm] : plainKinds()) {
        const InteractionList& list = frame.system->topology.interactions[kind];
        for (std::size_t i = 0; i < list.size(); ++i) {
            const Links<double, 3> links = linksOf<3>(frame, list.atoms(i));
            const LinkedTerm<double> term = anyPlainTerm(kind, links, formulaParameters(kind, list.parametersOf(i)));
            result.energy(energyTerm) += term.energy;
            addLinkForces(result, list.atoms(i), links, term.gradient);
        }
    }
}

void addCmaps(const Frame& frame, ForceResult& result) {
    const Topology& topology = frame.system->topology;
    std::vector<std::vector<Vec4<double>>> points;
    for (const CmapGrid& grid : topology.cmaps) points.push_back(cmapPoints<double>(grid));
    const InteractionList& list = topology.interactions[InteractionKind::cmap];
    for (std::size_t i = 0; i < list.size(); ++i) {
        const auto grid = static_cast<std::size_t>(list.parametersOf(i)[0]);
        const Links<double, 4> links = linksOf<4>(frame, list.atoms(i));
        const CmapPlace<double> place = cmapPlace<double>(links, topology.cmaps[grid].size);
        std::array<Vec4<double>, 4> corners{};
        for (int k = 0; k < 4; ++k) corners[k] = points[grid][place.corners[k]];
        const CmapTerm<double> term = cmapTerm(place, corners);
        result.energy(EnergyTerm::cmap) += term.energy;
        addLinkForces(result, list.atoms(i), links, term.gradient);
    }
}

void addOneFourPairs(const Frame& frame, ForceResult& result) {
    const Topology& topology = frame.system->topology;
    const double coulombScale = makePairConstants<double>(frame.system->settings).coulombScale;
    for (const InteractionKind kind :
         {InteractionKind::pair, InteractionKind::pairWithCharges, InteractionKind::nonbondedPair}) {
        using enum GroupPairTerm;
        const bool oneFour = kind != InteractionKind::nonbondedPair;
        const InteractionList& list = topology.interactions[kind];
        for (std::size_t entry = 0; entry < list.size(); ++entry) {
            const int i = list.atoms(entry)[0];
            const int j = list.atoms(entry)[1];
            InteractionParameters p = list.parametersOf(entry);
            if (kind == InteractionKind::pair) {
                p = {topology.pairChargeScale, topology.charges[i], topology.charges[j], p[0], p[1]};
            }
            const Double3 d = shortestImage(frame.box, frame.x[i] - frame.x[j]);
            const OneFourTerm<double> term =
                oneFourPair(norm2(d), ScaledLj<double>::from({p[3], p[4]}), coulombScale * p[0] * p[1] * p[2]);
            addGroupEnergy(result, topology, oneFour ? lj14 : ljShortRange, energyGroupsOf(topology, i, j), term.lj);
            addGroupEnergy(result, topology, oneFour ? coulomb14 : coulombShortRange, energyGroupsOf(topology, i, j),
                           term.coulomb);
            addPairForce(result, i, j, d, term.forceOverR);
        }
    }
}

void addFarExclusions(const Frame& frame, ForceResult& result) {
    const Topology& topology = frame.system->topology;
    const auto constants = makePairConstants<double>(frame.system->settings);
    const auto ownLj = [&](int atom) { return topology.lj(topology.ljTypes[atom], topology.ljTypes[atom]); };
    for (int i = 0; i < topology.atomCount(); ++i) {
        for (const int j : topology.exclusions.of(i)) {
            const Double3 d = shortestImage(frame.box, frame.x[i] - frame.x[j]);
            if (j < i || norm2(d) < std::min(constants.coulombCutOff2, constants.vdwCutOff2)) continue;
            const double c6 = meshC6(ownLj(i), ownLj(j), frame.system->settings.pme.ljCombinationRule);
            const double charges = static_cast<double>(topology.charges[i]) * topology.charges[j];
            const OneFourTerm<double> term = farExclusion(norm2(d), charges, c6, constants);
            const Int2 groups = energyGroupsOf(topology, i, j);
            addGroupEnergy(result, topology, GroupPairTerm::ljShortRange, groups, term.lj);
            addGroupEnergy(result, topology, GroupPairTerm::coulombShortRange, groups, term.coulomb);
            addPairForce(result, i, j, d, term.forceOverR);
        }
    }
}

void addPositionRestraints(const Frame& frame, ForceResult& result) {
    for (const PositionRestraint<double>& restraint : positionRestraints<double>(*frame.system)) {
        const RestraintTerm<double> term = restraintTerm(restraint, frame.x[restraint.atom], frame.box);
        result.energy(restraint.flatBottom ? EnergyTerm::flatBottomRestraint : EnergyTerm::positionRestraint) +=
            term.energy;
        result.forces[restraint.atom] += term.force;
        result.virial += diagonalMatrix(term.virial);
    }
}

}  // namespace

void addPolymerTerms(const Frame& frame, const Lambdas& lambdas, bool perturbed, ForceResult& result) {
    const auto polymer = PolymerTerms<double>::of(frame.system->topology);
    const std::vector<Lambdas>& states = frame.system->settings.alchemy.states;
    for (const PolymerTerm<double>& term : polymer.terms) {
        if (term.isPerturbed() != perturbed) continue;
        const Links<double, 3> links = linksOf<3>(frame, term.atoms);
        const auto at = [&](const Lambdas& each) {
            return polymerTerm(term, links, each[Lambda::bonded], polymer.intervals);
        };
        const PolymerResult<double> own = at(lambdas);
        if (own.overstretched && !result.overstretched) result.overstretched = {term.atoms[0], term.atoms[1]};
        result.energy(term.term) += own.energy;
        addLinkForces(result, term.atoms, links, own.gradient);
        result.alchemy.curvedSlopes[Lambda::bonded] += own.slope;
        for (std::size_t k = 0; perturbed && k < states.size(); ++k)
            result.alchemy.curvedDifferences[k] += at(states[k]).energy - own.energy;
    }
}

void addBonded(const Frame& frame, ForceResult& result) {
    addPlainKinds(frame, result);
    addCmaps(frame, result);
    addOneFourPairs(frame, result);
    addFarExclusions(frame, result);
    addPositionRestraints(frame, result);
}

}  // namespace wavemd::md::reference
