#pragma once

#include "md/forces/alchemy/mixed_terms.hpp"
#include "md/forces/bonded/bonded_kernels.hpp"
#include "md/neighbours/pair_list.hpp"

namespace wavemd::md {

/// One item: the lambdas of slow growth at the device's step.
struct GrowLambdas {
    AtomsView atoms;
    gpu::DeviceSpan<const Lambdas> states;
    double start, rate;
};

/// What pairs need of an atom.
struct alignas(16) AtomEnds {
    Ends<float> charge;
    Ends<std::uint16_t> ljType;
    int perturbed;
};

/// One item a slot.
struct FindSlotEnds {
    gpu::DeviceSpan<const int> atomOfSlot;
    gpu::DeviceSpan<const AtomEnds> ofAtom;
    gpu::DeviceSpan<AtomEnds> ofSlot;
};

struct alignas(8) PerturbedPair {
    int slot;
    ListEntry partner;
};

/// Picks the pairs with a perturbed atom out of the outer list, without the excluded ones. The items of a cluster share
/// its entries. It runs once to count, and once with the sums of those counts, so the order is always the same.
struct PickPairs {
    AtomsView atoms;
    PairListView list;
    gpu::DeviceSpan<const AtomEnds> ends;
    float radius;
    gpu::DeviceSpan<int> counts;
    gpu::DeviceSpan<const int> starts;
    gpu::DeviceSpan<PerturbedPair> pairs;  // empty while it counts
    int itemsPerCluster;
};

/// One item for each place of `pairs`. That changes seldom, so that launches repeat.
struct PerturbedPairs {
    AtomsView atoms;
    EnergyGroupsView groups;
    SoftPotential<float> potential;
    gpu::DeviceSpan<const AtomEnds> ends;
    gpu::DeviceSpan<const Float4> ljTable;  // the coefficients of PairEnd
    int ljTypeCount;
    gpu::DeviceSpan<const PerturbedPair> pairs;
    gpu::DeviceSpan<const int> count;  // one element: the places in use
};

/// The items are those of the four lists, one after another.
struct PerturbedListed {
    AtomsView atoms;
    EnergyGroupsView groups;
    SoftPotential<float> potential;
    gpu::DeviceSpan<const MixedBonded<float>> bonded;
    gpu::DeviceSpan<const MixedRestraint<float>> restraints;
    gpu::DeviceSpan<const ListedPair<float>> oneFours, exclusions;
};

/// The variant that adds no force, but what the energy gains in some of the states.
template <class Terms>
struct InOtherStates {
    static constexpr int mostStates = 24;

    Terms terms;
    gpu::DeviceSpan<const PerLambda<float>> states;
    gpu::DeviceSpan<gpu::Sum> differences;
};

/// One item a slot: gives the atoms of each end the positions, and their own charges.
struct CopyToEnds {
    gpu::DeviceSpan<const Float4> xq;
    gpu::DeviceSpan<const AtomEnds> ends;
    Ends<gpu::DeviceSpan<Float4>> to;
};

/// Moves the forces of `slots` slots and the first `totals` totals from the ends to the atoms, each end by its weight.
struct MixEnds {
    AtomsView atoms;
    Ends<ForceSums> forces;  // the two may be the same
    Ends<gpu::DeviceSpan<gpu::Sum>> sums;
    Lambda lambda;
    int slots, totals;
};

}  // namespace wavemd::md
