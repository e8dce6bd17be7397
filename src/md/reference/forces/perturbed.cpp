#include "md/reference/forces/parts.hpp"

namespace wavemd::md::reference {
namespace {

class PerturbedSum {
public:
    PerturbedSum(const Frame& frame, const Lambdas& lambdas, ForceResult& result)
        : frame_(frame), lambdas_(lambdas), result_(result), slopes_(result.alchemy.curvedSlopes) {}

    /// `d` is x_i - x_j.
    void addPair(const Int2& atoms, const Double3& d, const SoftPair<double>& pair, bool oneFour) {
        using enum GroupPairTerm;
        const Topology& topology = frame_.system->topology;
        const MixedPair<double> term = pair.at(lambdas_);
        const Int2 groups = energyGroupsOf(topology, atoms.x, atoms.y);
        addGroupEnergy(result_, topology, oneFour ? coulomb14 : coulombShortRange, groups, term.coulomb);
        addGroupEnergy(result_, topology, oneFour ? lj14 : ljShortRange, groups, term.lj);
        addPairForce(result_, atoms.x, atoms.y, d, term.forceOverR);
        slopes_[Lambda::coulomb] += saturated(term.coulombSlope);
        slopes_[Lambda::vdw] += saturated(term.ljSlope);
        addDifferences([&](const Lambdas& lambdas) {
            const MixedPair<double> there = pair.at(lambdas);
            return there.coulomb + there.lj;
        });
    }

    void addListedPairs(const std::vector<ListedPair<double>>& pairs, bool oneFour) {
        const auto plain = softPotential<double>(frame_.system->settings);
        const SoftPotential<double> potential = oneFour ? forOneFour(plain) : plain;
        for (const auto& [atoms, ends] : pairs) {
            const Double3 d = shortestImage(frame_.box, frame_.x[atoms.x] - frame_.x[atoms.y]);
            addPair(atoms, d, {norm2(d), ends, !oneFour, potential}, oneFour);
        }
    }

    void addBonded(const MixedBonded<double>& bonded) {
        const Links<double, 3> links = linksOf<3>(frame_, bonded.atoms);
        const InteractionParameters parameters = bonded.parametersAt(lambdas_);
        const LinkedTerm<double> term = anyPlainTerm(bonded.kind, links, parameters);
        result_.energy(bonded.term) += term.energy;
        addLinkForces(result_, bonded.atoms, links, term.gradient);
        slopes_[bonded.restrains ? Lambda::restraint : Lambda::bonded] +=
            plainSlope(bonded.kind, links, parameters, bonded.change);
        addDifferences([&](const Lambdas& lambdas) {
            return anyPlainTerm(bonded.kind, links, bonded.parametersAt(lambdas)).energy;
        });
    }

    void addRestraint(const MixedRestraint<double>& restraint) {
        const Double3& x = frame_.x[restraint.start.atom];
        const RestraintTerm<double> term = restraintTerm(restraint.at(lambdas_), x, frame_.box);
        result_.energy(EnergyTerm::positionRestraint) += term.energy;
        result_.forces[restraint.start.atom] += term.force;
        result_.virial += diagonalMatrix(term.virial);
        slopes_[Lambda::restraint] += restraint.slope(restraint.at(lambdas_), x, frame_.box);
        addDifferences(
            [&](const Lambdas& lambdas) { return restraintTerm(restraint.at(lambdas), x, frame_.box).energy; });
    }

private:
    template <class Energy>
    void addDifferences(const Energy& energyAt) {
        const std::vector<Lambdas>& states = frame_.system->settings.alchemy.states;
        const double present = energyAt(lambdas_);
        for (std::size_t k = 0; k < states.size(); ++k)
            result_.alchemy.curvedDifferences[k] += saturated(energyAt(states[k]) - present);
    }

    const Frame& frame_;
    const Lambdas& lambdas_;
    ForceResult& result_;
    Lambdas& slopes_;
};

}  // namespace

void addPerturbed(const Frame& frame, const MixedLists<double>& lists, const Lambdas& lambdas, ForceResult& result) {
    const System& system = *frame.system;
    PerturbedSum sum(frame, lambdas, result);
    const auto potential = softPotential<double>(system.settings);
    for (const auto& [atoms, d] : pairsAround(frame, system.topology.perturbedAtoms)) {
        const Ends<PairEnd<double>> ends = pairEndsOf(system, potential.c.coulombScale, atoms.x, atoms.y);
        sum.addPair(atoms, d, {norm2(d), ends, false, potential}, false);
    }
    sum.addListedPairs(lists.oneFours, true);
    sum.addListedPairs(lists.exclusions, false);
    for (const MixedBonded<double>& bonded : lists.bonded) sum.addBonded(bonded);
    for (const MixedRestraint<double>& restraint : lists.restraints) sum.addRestraint(restraint);
}

}  // namespace wavemd::md::reference
