#include "gpu/host/unrolled.hpp"
// The order matters.
#include "md/forces/bonded/cmap.hpp"
#include "md/forces/bonded/links_device.hpp"

namespace wavemd::md {
namespace {

struct RemapStrandsBody {
    using Arguments = RemapStrands;
    static WAVEMD_DEVICE void run(int item, const RemapStrands& a) {
        const Int4 atoms = a.atoms[item];
        a.slots[item] = {a.slotOfAtom[atoms.x], a.slotOfAtom[atoms.y], a.slotOfAtom[atoms.z], a.slotOfAtom[atoms.w]};
    }
};

WAVEMD_DEVICE Curve<float> seriesPotential(const TorsionSeries& series, const TorsionSeries::Head& head,
                                           const Twist<float>& twist) {
    Curve<float> sum{head.constant, 0};
    Float2 wave{twist.cosine, twist.sine};
    WAVEMD_UNROLL
    for (int n = 1; n <= highestStrandMultiplicity; ++n) {
        // Few series go past the third wave, so the loads of those three wait for no branch.
        if (n > 3 && n > head.order) break;
        const Float2 amplitude = series.waves[n - 1];
        sum.value += amplitude.x * wave.x + amplitude.y * wave.y;
        sum.slope += static_cast<float>(n) * (amplitude.y * wave.x - amplitude.x * wave.y);
        wave = {wave.x * twist.cosine - wave.y * twist.sine, wave.y * twist.cosine + wave.x * twist.sine};
    }
    return sum;
}

struct Common {
    using Arguments = CommonTerms;

    template <class AnyTally>
    static WAVEMD_DEVICE void add(int item, const CommonTerms& a, const AnyTally& tally) {
        if (item >= a.firstStrand) {
            addStrand(item - a.firstStrand, a, tally);
        } else if (item >= a.firstRestraint) {
            if (item - a.firstRestraint < static_cast<int>(a.restraints.size()))
                addRestraint(item - a.firstRestraint, a, tally);
        } else if (item < static_cast<int>(a.cmaps.size())) {
            addCmap(item, a, tally);
        }
    }

    template <class AnyTally>
    static WAVEMD_DEVICE Links<float, 3> torsionGradient(const TorsionSeries& series, const Links<float, 3>& links,
                                                         const AnyTally& tally) {
        const TorsionSeries::Head head = series.head;
        const Twist<float> twist = twistOf(links[0], links[1], links[2]);
        const LinkedTerm<float> term =
            alongTwist(twist, head.term == EnergyTerm::improperDihedral
                                  ? improperPotential(twist, series.waves[0].x, series.waves[0].y)
                                  : seriesPotential(series, head, twist));
        addEnergyAmong<torsionTerms>(tally, head.term, term.energy);
        return term.gradient;
    }

    template <class AnyTally>
    static WAVEMD_DEVICE void addStrand(int strand, const CommonTerms& a, const AnyTally& tally) {
        const Int4 slots = a.slots[strand];
        const StrandParts parts = a.parts[strand];
        const float charges = a.atoms.xq[slots.x].w * a.atoms.xq[slots.w].w;
        const Links<float, 3> links = linksThrough<4>(a.atoms, {slots.x, slots.y, slots.z, slots.w});
        Links<float, 3> gradient{};
        if (parts.torsion >= 0) gradient = torsionGradient(a.torsions[parts.torsion], links, tally);
        if (parts.angle >= 0) {
            const Float4 p = a.angles[parts.angle];
            const LinkedTerm<float> term = harmonicAngle(links, p.x, p.y, p.z, p.w);
            gradient[0] += term.gradient[0];
            gradient[1] += term.gradient[1];
            tally.addEnergy(EnergyTerm::angle, parts.angle < a.firstUreyBradley ? term.energy : 0);
            tally.addEnergy(EnergyTerm::ureyBradley, parts.angle < a.firstUreyBradley ? 0 : term.energy);
        }
        if (parts.bond >= 0) {
            const Float2 p = a.bonds[parts.bond];
            const PairTerm<float> term = harmonicBond(norm2(links[1]), p.x, p.y);
            gradient[1] -= links[1] * term.forceOverR;
            tally.addEnergy(EnergyTerm::bond, term.energy);
        }
        if (parts.pair >= 0) {
            const Float2 p = a.pairs[parts.pair];
            const Float3 across = links[0] + links[1] + links[2];
            const OneFourTerm<float> term = oneFourPair(norm2(across), {p.x, p.y}, a.pairCoulombScale * charges);
            WAVEMD_UNROLL
            for (int k = 0; k < 3; ++k) gradient[k] -= across * term.forceOverR;
            addPairEnergies(a.atoms, a.groups, {slots.x, slots.w}, true, term, tally);
        }
        addLinkForces<3>(a.atoms.forces, {slots.x, slots.y, slots.z, slots.w}, links, gradient, tally);
    }

    template <class AnyTally>
    static WAVEMD_DEVICE void addCmap(int index, const CommonTerms& a, const AnyTally& tally) {
        const CmapItem item = a.cmaps[index];
        const std::array<int, 5> slots = slotsOf(a.atoms, item.atoms);
        const Links<float, 4> links = linksThrough(a.atoms, slots);
        const CmapPlace<float> place = cmapPlace<float>(links, item.size);
        std::array<Float4, 4> corners{};
        WAVEMD_UNROLL
        for (int k = 0; k < 4; ++k) corners[k] = a.cmapPoints[item.firstPoint + place.corners[k]];
        const CmapTerm<float> term = cmapTerm(place, corners);
        tally.addEnergy(EnergyTerm::cmap, term.energy);
        addLinkForces(a.atoms.forces, slots, links, term.gradient, tally);
    }

    template <class AnyTally>
    static WAVEMD_DEVICE void addRestraint(int index, const CommonTerms& a, const AnyTally& tally) {
        const PositionRestraint<float> restraint = a.restraints[index];
        const int slot = a.atoms.slotOfAtom[restraint.atom];
        const RestraintTerm<float> term = restraintTerm(restraint, positionAt(a.atoms, slot), a.atoms.cell[0].box);
        addForce(a.atoms.forces, slot, term.force);
        tally.addEnergy(EnergyTerm::positionRestraint, restraint.flatBottom ? 0 : term.energy);
        tally.addEnergy(EnergyTerm::flatBottomRestraint, restraint.flatBottom ? term.energy : 0);
        tally.addVirial(diagonalMatrix(term.virial));
    }
};

struct Rare {
    using Arguments = RareTerms;

    template <class AnyTally>
    static WAVEMD_DEVICE void add(int item, const RareTerms& a, const AnyTally& tally) {
        const LoneTerm lone = a.terms[item];
        const std::array<int, 4> slots = slotsOf(a.atoms, lone.atoms);
        const Links<float, 3> links = linksThrough(a.atoms, slots);
        LinkedTerm<float> term;
        if (lone.term == EnergyTerm::lj14 || lone.term == EnergyTerm::ljShortRange) {
            const float forceOverR = addPair(lone, {slots[0], slots[1]}, norm2(links[0]), a, tally);
            if (forceOverR == 0) return;
            term = alongLink(links[0], {0, forceOverR});
        } else {
            term = plainTerm(lone.kind, links, lone.parameters);
            addEnergyAmong<plainTerms>(tally, lone.term, term.energy);
        }
        addLinkForces(a.atoms.forces, slots, links, term.gradient, tally);
    }

    template <class AnyTally>
    static WAVEMD_DEVICE float addPair(const LoneTerm& lone, const Int2& slots, float r2, const RareTerms& a,
                                       const AnyTally& tally) {
        const std::array<float, 6>& p = lone.parameters;
        const OneFourTerm<float> term =
            lone.isLooseExclusion
                ? farExclusion(r2, a.atoms.xq[slots.x].w * a.atoms.xq[slots.y].w, p[0], a.constants)
                : oneFourPair(r2, {6 * p[3], 12 * p[4]}, a.constants.coulombScale * p[0] * p[1] * p[2]);
        addPairEnergies(a.atoms, a.groups, slots, lone.term == EnergyTerm::lj14, term, tally);
        return term.forceOverR;
    }
};

const gpu::Registration<RemapStrandsBody> remapStrands("bonded.remap");
const gpu::Registration<ForcesOnlyBody<Common>> commonForces("bonded.common");
const gpu::Registration<WithTotalsBody<Common>> commonTotals("bonded.commonWithTotals");
const gpu::Registration<ForcesOnlyBody<Rare>> rareForces("bonded.rare");
const gpu::Registration<WithTotalsBody<Rare>> rareTotals("bonded.rareWithTotals");

}  // namespace
}  // namespace wavemd::md
