#include "md/forces/alchemy/mixed_terms.hpp"

#include "md/forces/bonded/kinds.hpp"
#include "md/model/perturbation.hpp"

namespace wavemd::md {
namespace {

PerturbedAtom endsOfAtom(const Topology& topology, int atom) {
    const auto found = std::ranges::lower_bound(topology.perturbedAtoms, atom, {}, &PerturbedAtom::atom);
    if (found != topology.perturbedAtoms.end() && found->atom == atom) return *found;
    return {-1, {}, {topology.charges[atom], topology.charges[atom]}, {topology.ljTypes[atom], topology.ljTypes[atom]}};
}

template <class Real>
ListedPair<Real> listedPair(int i, int j, const Ends<PairEnd<double>>& ends, double strength) {
    const auto scale = [&](const PairEnd<double>& end) {
        return PairEnd<Real>{
            Real(end.qq * strength), {Real(end.lj.six), Real(end.lj.twelve)}, Real(end.onMesh * strength)};
    };
    return {{i, j}, {scale(ends[0]), scale(ends[1])}};
}

template <class Real>
std::vector<MixedBonded<Real>> mixedBonded(const Topology& topology) {
    std::vector<MixedBonded<Real>> all;
    for (const auto& [kind, term] : plainKinds()) {
        const InteractionList& list = topology.interactions[kind];
        for (std::size_t i = 0; i < list.size(); ++i) {
            auto& each = all.emplace_back(
                MixedBonded<Real>{.kind = kind, .term = term, .restrains = lambdaOf(kind) == Lambda::restraint});
            const std::span<const int> atoms = list.atoms(i);
            for (std::size_t k = 0; k < each.atoms.size(); ++k) each.atoms[k] = atoms[std::min(k, atoms.size() - 1)];
            const InteractionParameters a = formulaParameters(kind, list.endsOf(i)[0]);
            const InteractionParameters b = formulaParameters(kind, list.endsOf(i)[1]);
            for (std::size_t k = 0; k < a.size(); ++k) {
                each.start[k] = Real(a[k]);
                each.change[k] = Real(b[k] - a[k]);
            }
        }
    }
    return all;
}

template <class Real>
std::vector<MixedRestraint<Real>> mixedRestraints(const System& system) {
    if (system.topology.interactions[InteractionKind::positionRestraint].empty()) return {};
    const auto a = positionRestraints<Real>(endState(system, 0));
    const auto b = positionRestraints<Real>(endState(system, 1));
    std::vector<MixedRestraint<Real>> all;
    for (std::size_t i = 0; i < a.size(); ++i)
        all.push_back({a[i], {b[i].fraction - a[i].fraction, b[i].offset - a[i].offset, b[i].k - a[i].k}});
    return all;
}

}  // namespace

template <class Real>
SoftPotential<Real> softPotential(const Settings& settings) {
    const SoftCoreSettings& core = settings.alchemy.softCore;
    const auto c = makePairConstants<Real>(settings);
    const bool gapsys = core.kind == SoftCoreKind::gapsys;
    const double sigma6 = std::pow(gapsys ? core.gapsysSigma : core.sigma, 6);
    const double size2 =
        c.smallestR2 / smallestPairDistance2;  // 1 in an atomistic system, where the floors are GROMACS's
    return {.c = c,
            .modifier = settings.vdw.modifier,
            .gapsys = gapsys,
            .squared = core.power == 2,
            .coulombSoftness = Real(gapsys                ? core.gapsysCoulombScale
                                    : core.softensCoulomb ? core.alpha
                                                          : 0),
            .ljSoftness = Real(gapsys ? core.gapsysLjScale : core.alpha),
            .sigma6 = Real(sigma6),
            .leastSigma6 = Real(!gapsys && core.softensCoulomb ? sigma6 : 0),
            .leastR2 = Real(1e-12 * size2),
            .leastLjR2 = Real(1e-5 * size2),
            .coulombReach = Real(settings.coulomb.cutOff)};
}
template SoftPotential<float> softPotential(const Settings&);
template SoftPotential<double> softPotential(const Settings&);

Ends<PairEnd<double>> pairEndsOf(const System& system, double coulombScale, int i, int j) {
    const Topology& topology = system.topology;
    const PerturbedAtom first = endsOfAtom(topology, i);
    const PerturbedAtom second = endsOfAtom(topology, j);
    const auto inState = [&](int end) {
        const int a = first.ljType.at(end);
        const int b = second.ljType.at(end);
        const bool ljMesh = system.settings.vdw.kind == VdwKind::pme;
        return PairEnd<double>{
            coulombScale * first.charge.at(end) * second.charge.at(end), ScaledLj<double>::from(topology.lj(a, b)),
            ljMesh ? meshC6(topology.lj(a, a), topology.lj(b, b), system.settings.pme.ljCombinationRule) : 0};
    };
    return {inState(0), inState(1)};
}

template <class Real>
MixedLists<Real> MixedLists<Real>::of(const System& system) {
    const System part = perturbedPart(system);
    const Topology& topology = part.topology;
    const double coulombScale = makePairConstants<double>(system.settings).coulombScale;
    MixedLists lists{mixedBonded<Real>(topology), mixedRestraints<Real>(part)};

    const InteractionList& pairs = topology.interactions[InteractionKind::pair];
    for (std::size_t entry = 0; entry < pairs.size(); ++entry) {
        const std::span<const int> atoms = pairs.atoms(entry);
        Ends<PairEnd<double>> ends = pairEndsOf(part, coulombScale, atoms[0], atoms[1]);
        const Ends<InteractionParameters> own = pairs.endsOf(entry);
        for (const int end : {0, 1}) ends.at(end).lj = ScaledLj<double>::from({own.at(end)[0], own.at(end)[1]});
        lists.oneFours.push_back(listedPair<Real>(atoms[0], atoms[1], ends, topology.pairChargeScale));
    }
    for (const PerturbedAtom& perturbed : topology.perturbedAtoms) {
        const int i = perturbed.atom;
        lists.exclusions.push_back(listedPair<Real>(i, i, pairEndsOf(part, coulombScale, i, i), 0.5));
        for (const int j : topology.exclusions.of(i)) {
            if (j > i || endsOfAtom(topology, j).atom < 0)
                lists.exclusions.push_back(listedPair<Real>(i, j, pairEndsOf(part, coulombScale, i, j), 1));
        }
    }
    return lists;
}
template struct MixedLists<float>;
template struct MixedLists<double>;

}  // namespace wavemd::md
