#pragma once

#include "md/atoms/with_totals_device.hpp"
#include "md/forces/bonded/bonded_kernels.hpp"
#include "md/model/interaction_table.hpp"

// How the kernels of listed interactions read their atoms, and add their forces and energies.
namespace wavemd::md {

/// An atom that repeats gets one force, so a short strand costs no more atomics than it has atoms.
template <std::size_t Count, class AnyTally>
WAVEMD_DEVICE void addLinkForces(const ForceSums& forces, const std::array<int, Count + 1>& slots,
                                 const std::array<Float3, Count>& links, const std::array<Float3, Count>& gradient,
                                 const AnyTally& tally) {
    Float3 before;
    WAVEMD_UNROLL
    for (std::size_t k = 0; k < Count; ++k) {
        tally.addVirial(outer(links[k], gradient[k] * 0.5F));
        if (slots[k] == slots[k + 1]) continue;
        addForce(forces, slots[k], gradient[k] - before);
        before = gradient[k];
    }
    addForce(forces, slots[Count], -before);
}

template <std::size_t Count>
WAVEMD_DEVICE std::array<int, Count> slotsOf(const AtomsView& view, const std::array<int, Count>& atoms) {
    std::array<int, Count> slots{};
    WAVEMD_UNROLL
    for (std::size_t k = 0; k < Count; ++k) slots[k] = view.slotOfAtom[atoms[k]];
    return slots;
}

template <std::size_t Count>
WAVEMD_DEVICE Links<float, Count - 1> linksThrough(const AtomsView& atoms, const std::array<int, Count>& slots) {
    const Box<float> box = atoms.cell[0].box;
    std::array<Float3, Count> x;
    WAVEMD_UNROLL
    for (std::size_t k = 0; k < Count; ++k) x[k] = positionAt(atoms, slots[k]);
    Links<float, Count - 1> links;
    WAVEMD_UNROLL
    for (std::size_t k = 1; k < Count; ++k) links[k - 1] = shortestImage(box, x[k] - x[k - 1]);
    return links;
}

/// A pair's shares for its energy groups. They are few and far apart, so they skip the block's reduction.
WAVEMD_DEVICE void addGroupShares(const AtomsView& atoms, const EnergyGroupsView& groups, const Int2& slots,
                                  bool oneFour, const OneFourTerm<float>& term) {
    if (groups.count < 2) return;
    const int pair = groups.ofAtom.empty() ? 0
                                           : groupPairIndex(groups.ofAtom[atoms.atomOfSlot[slots.x]],
                                                            groups.ofAtom[atoms.atomOfSlot[slots.y]], groups.count);
    using enum GroupPairTerm;
    gpu::addTo(atoms.totals[TotalIndex::groupPair(pair, oneFour ? lj14 : ljShortRange)], term.lj);
    gpu::addTo(atoms.totals[TotalIndex::groupPair(pair, oneFour ? coulomb14 : coulombShortRange)], term.coulomb);
}

/// A bit for the energy term of each kind that has a plain form, and passes the test.
constexpr std::uint64_t plainTermsWhere(bool (*test)(const InteractionRow&)) {
    static_assert(energyTermCount <= 64);
    std::uint64_t terms = 0;
    for (const InteractionRow& row : interactionTable) {
        if (row.plain && row.term && test(row)) terms |= std::uint64_t{1} << static_cast<int>(*row.term);
    }
    return terms;
}

constexpr bool isAnyKind(const InteractionRow& /*row*/) { return true; }
constexpr bool isTorsion(const InteractionRow& row) { return row.atoms == 4 && row.family == Family::angular; }
inline constexpr std::uint64_t plainTerms = plainTermsWhere(isAnyKind), torsionTerms = plainTermsWhere(isTorsion);

/// Adds to one of some terms, which is known only at run time.
template <std::uint64_t terms, class AnyTally>
WAVEMD_DEVICE void addEnergyAmong(const AnyTally& tally, EnergyTerm term, float energy) {
    WAVEMD_UNROLL
    for (int k = 0; k < energyTermCount; ++k) {
        if ((terms >> k & 1) != 0)
            tally.addEnergy(static_cast<EnergyTerm>(k), k == static_cast<int>(term) ? energy : 0);
    }
}

template <class AnyTally>
WAVEMD_DEVICE void addPairEnergies(const AtomsView& atoms, const EnergyGroupsView& groups, const Int2& slots,
                                   bool oneFour, const OneFourTerm<float>& term, const AnyTally& tally) {
    tally.addEnergy(EnergyTerm::lj14, oneFour ? term.lj : 0);
    tally.addEnergy(EnergyTerm::coulomb14, oneFour ? term.coulomb : 0);
    tally.addEnergy(EnergyTerm::ljShortRange, oneFour ? 0 : term.lj);
    tally.addEnergy(EnergyTerm::coulombShortRange, oneFour ? 0 : term.coulomb);
    if (AnyTally::counts) addGroupShares(atoms, groups, slots, oneFour, term);
}

}  // namespace wavemd::md
