#pragma once

#include "md/atoms/atoms.hpp"
#include "md/forces/bonded/polymer_terms.hpp"
#include "md/forces/bonded/restraints.hpp"
#include "md/forces/bonded/strands.hpp"

namespace wavemd::md {

struct RemapStrands {
    gpu::DeviceSpan<const int> slotOfAtom;
    gpu::DeviceSpan<const Int4> atoms;
    gpu::DeviceSpan<Int4> slots;
};

struct EnergyGroupsView {
    gpu::DeviceSpan<const std::uint8_t> ofAtom;  // empty: all are in group 0
    int count;
};

struct CmapItem {
    std::array<int, 5> atoms;
    int firstPoint, size;
};

/// The terms of everyday force fields. The items are the CMAPs, the restraints and the strands, in that order, and
/// each range starts a wave of its own.
struct CommonTerms {
    AtomsView atoms;
    EnergyGroupsView groups;

    gpu::DeviceSpan<const CmapItem> cmaps;
    gpu::DeviceSpan<const Float4> cmapPoints;

    int firstRestraint;
    gpu::DeviceSpan<const PositionRestraint<float>> restraints;

    int firstStrand;
    gpu::DeviceSpan<const Int4> slots;
    gpu::DeviceSpan<const StrandParts> parts;
    gpu::DeviceSpan<const TorsionSeries> torsions;
    gpu::DeviceSpan<const Float4> angles;
    gpu::DeviceSpan<const Float2> bonds;
    gpu::DeviceSpan<const Float2> pairs;
    int firstUreyBradley;
    float pairCoulombScale;
};

/// All other terms. They have a kernel of their own, so that they cost the common ones no registers.
struct RareTerms {
    AtomsView atoms;
    EnergyGroupsView groups;
    gpu::DeviceSpan<const LoneTerm> terms;
    PairConstants<float> constants;
};

struct AddPolymerTerms {
    AtomsView atoms;
    gpu::DeviceSpan<const PolymerTerm<float>> terms;
    gpu::DeviceSpan<const Float4> intervals;
    gpu::DeviceSpan<const float> states;  // their bonded lambdas
    gpu::DeviceSpan<gpu::Sum> differences;
};

}  // namespace wavemd::md
