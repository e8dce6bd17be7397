#include "md/forces/alchemy/alchemy_kernels.hpp"
#include "md/forces/bonded/links_device.hpp"

// The terms that are computed anew for each lambda. visit(item, arguments, use) hands `use` a term with its geometry,
// which has energyAt(lambdas) and add(lambdas, tally).
namespace wavemd::md {
namespace {

using FloatLambdas = PerLambda<float>;

struct PairInPlace {
    const AtomsView& atoms;
    const EnergyGroupsView& groups;
    Int2 slots;
    Float3 link;
    bool oneFour;
    SoftPair<float> pair;

    WAVEMD_DEVICE float energyAt(const FloatLambdas& lambdas) const {
        const MixedPair<float> term = pair.at(lambdas);
        return term.coulomb + term.lj;
    }

    template <class AnyTally>
    WAVEMD_DEVICE void add(const FloatLambdas& lambdas, const AnyTally& tally) const {
        const MixedPair<float> term = pair.at(lambdas);
        addPairEnergies(atoms, groups, slots, oneFour, {term.lj, term.coulomb, 0}, tally);
        tally.addSlope(Lambda::coulomb, saturated(term.coulombSlope));
        tally.addSlope(Lambda::vdw, saturated(term.ljSlope));
        addLinkForces<1>(atoms.forces, {slots.x, slots.y}, {link}, {link * -term.forceOverR}, tally);
    }
};

struct BondedInPlace {
    const ForceSums& forces;
    MixedBonded<float> bonded;
    std::array<int, 4> slots;
    Links<float, 3> links;

    WAVEMD_DEVICE float energyAt(const FloatLambdas& lambdas) const {
        return anyPlainTerm<false>(bonded.kind, links, bonded.parametersAt(lambdas)).energy;
    }

    template <class AnyTally>
    WAVEMD_DEVICE void add(const FloatLambdas& lambdas, const AnyTally& tally) const {
        const std::array<float, 6> parameters = bonded.parametersAt(lambdas);
        const LinkedTerm<float> term = anyPlainTerm<false>(bonded.kind, links, parameters);
        addEnergyAmong<plainTerms>(tally, bonded.term, term.energy);
        addLinkForces(forces, slots, links, term.gradient, tally);
        if (!AnyTally::counts) return;
        const float slope = plainSlope(bonded.kind, links, parameters, bonded.change);
        tally.addSlope(Lambda::bonded, bonded.restrains ? 0 : slope);
        tally.addSlope(Lambda::restraint, bonded.restrains ? slope : 0);
    }
};

struct RestraintInPlace {
    const AtomsView& atoms;
    MixedRestraint<float> restraint;
    int slot;

    WAVEMD_DEVICE float energyAt(const FloatLambdas& lambdas) const {
        return restraintTerm(restraint.at(lambdas), positionAt(atoms, slot), atoms.cell[0].box).energy;
    }

    template <class AnyTally>
    WAVEMD_DEVICE void add(const FloatLambdas& lambdas, const AnyTally& tally) const {
        const PositionRestraint<float> now = restraint.at(lambdas);
        const Float3 x = positionAt(atoms, slot);
        const Box<float> box = atoms.cell[0].box;
        const RestraintTerm<float> term = restraintTerm(now, x, box);
        tally.addEnergy(EnergyTerm::positionRestraint, term.energy);
        tally.addVirial(diagonalMatrix(term.virial));
        tally.addSlope(Lambda::restraint, restraint.slope(now, x, box));
        addForce(atoms.forces, slot, term.force);
    }
};

struct Pairs {
    using Arguments = PerturbedPairs;

    template <class Use>
    static WAVEMD_DEVICE void visit(int item, const PerturbedPairs& a, const Use& use) {
        if (item >= a.count[0]) return;
        const PerturbedPair pair = a.pairs[item];
        const Int2 slots{pair.slot, pair.partner.slot()};
        const Float4 shift = a.atoms.cell[0].shifts[pair.partner.image()];
        const Float3 link = positionAt(a.atoms, slots.y) + shift.xyz() - positionAt(a.atoms, slots.x);
        const PairConstants<float>& c = a.potential.c;
        if (norm2(link) >= std::max(c.coulombCutOff2, c.vdwCutOff2)) return;
        const AtomEnds own = a.ends[slots.x];
        const AtomEnds other = a.ends[slots.y];
        Ends<PairEnd<float>> ends{};
        WAVEMD_UNROLL
        for (int end = 0; end < 2; ++end) {
            const Float4 lj = a.ljTable[own.ljType[end] * a.ljTypeCount + other.ljType[end]];
            ends[end] = {c.coulombScale * own.charge[end] * other.charge[end], {lj.x, lj.y}, lj.z};
        }
        use(PairInPlace{a.atoms, a.groups, slots, link, false, {norm2(link), ends, false, a.potential}});
    }
};

struct Listed {
    using Arguments = PerturbedListed;

    static WAVEMD_DEVICE PairInPlace inPlace(const ListedPair<float>& pair, bool oneFour,
                                             const SoftPotential<float>& potential, const PerturbedListed& a) {
        const std::array<int, 2> slots = slotsOf<2>(a.atoms, {pair.atoms.x, pair.atoms.y});
        const Float3 link = linksThrough(a.atoms, slots)[0];
        return {a.atoms, a.groups, {slots[0], slots[1]}, link, oneFour, {norm2(link), pair.ends, !oneFour, potential}};
    }

    template <class Use>
    static WAVEMD_DEVICE void visit(int item, const PerturbedListed& a, const Use& use) {
        const int restraint = item - static_cast<int>(a.bonded.size());
        const int oneFour = restraint - static_cast<int>(a.restraints.size());
        const int exclusion = oneFour - static_cast<int>(a.oneFours.size());
        if (exclusion >= 0) {
            use(inPlace(a.exclusions[exclusion], false, a.potential, a));
        } else if (oneFour >= 0) {
            use(inPlace(a.oneFours[oneFour], true, forOneFour(a.potential), a));
        } else if (restraint >= 0) {
            const MixedRestraint<float> own = a.restraints[restraint];
            use(RestraintInPlace{a.atoms, own, a.atoms.slotOfAtom[own.start.atom]});
        } else {
            const MixedBonded<float> own = a.bonded[item];
            const std::array<int, 4> slots = slotsOf(a.atoms, own.atoms);
            use(BondedInPlace{a.atoms.forces, own, slots, linksThrough(a.atoms, slots)});
        }
    }
};

template <class Terms>
struct AtOwnLambdas {
    using Arguments = typename Terms::Arguments;

    template <class AnyTally>
    static WAVEMD_DEVICE void add(int item, const Arguments& a, const AnyTally& tally) {
        const FloatLambdas lambdas = a.atoms.lambdas[0];
        Terms::visit(item, a, [&](const auto& term) { term.add(lambdas, tally); });
    }
};

template <class Terms>
using WithSlopesBody = WithTotalsBody<AtOwnLambdas<Terms>, TotalIndex::curvedSlope(Lambda::temperature)>;

template <class Terms>
struct OtherStatesBody {
    using Arguments = InOtherStates<typename Terms::Arguments>;
    static constexpr int sumCount = Arguments::mostStates;

    /// The same instructions serve the present lambdas and the states, so that equal ones differ by exactly 0.
    static WAVEMD_DEVICE void run(int item, const Arguments& a, std::array<float, sumCount>& sums) {
        Terms::visit(item, a.terms, [&](const auto& term) {
            float present = 0;
            WAVEMD_NO_UNROLL
            for (int state = -1; state < static_cast<int>(a.states.size()); ++state) {
                const FloatLambdas lambdas = state < 0 ? a.terms.atoms.lambdas[0] : a.states[state];
                const float energy = term.energyAt(lambdas);
                if (state < 0) present = energy;
                WAVEMD_UNROLL
                for (int k = 0; k < sumCount; ++k) sums[k] = k == state ? saturated(energy - present) : sums[k];
            }
        });
    }
    static WAVEMD_DEVICE gpu::Sum& sumAt(const Arguments& a, int k) { return a.differences[k]; }
};

const gpu::Registration<ForcesOnlyBody<AtOwnLambdas<Pairs>>> pairForces("alchemy.pairs");
const gpu::Registration<WithSlopesBody<Pairs>> pairTotals("alchemy.pairs.totals");
const gpu::Registration<OtherStatesBody<Pairs>> pairStates("alchemy.pairs.states");
const gpu::Registration<ForcesOnlyBody<AtOwnLambdas<Listed>>> listedForces("alchemy.listed");
const gpu::Registration<WithSlopesBody<Listed>> listedTotals("alchemy.listed.totals");
const gpu::Registration<OtherStatesBody<Listed>> listedStates("alchemy.listed.states");

}  // namespace
}  // namespace wavemd::md
