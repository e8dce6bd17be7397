#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gpu/buffer.hpp"
#include "gpu/sum.hpp"
#include "md/atoms/cell.hpp"
#include "md/atoms/fault.hpp"
#include "md/model/energy_terms.hpp"

namespace wavemd::md {

struct System;

enum class Summation : std::uint8_t {
    floatAtomics,
    fixedPoint,  // the same bits whatever the order of the terms
};

/// The force on each slot, in kJ/mol/nm. Kernels use atoms_device.hpp.
struct ForceSums {
    gpu::DeviceSpan<Float4> floats;  // empty with Summation::fixedPoint
    // Both empty with Summation::floatAtomics. The force is their sum.
    gpu::DeviceSpan<Vec4<std::int64_t>> fixed;
    gpu::DeviceSpan<Float4> clashes;    // terms that are too large for `fixed`
    float stepsPerForce, forcePerStep;  // of `fixed`; powers of two
};

/// Where each total stands among AtomsView::totals.
struct TotalIndex {
    static constexpr int energy(EnergyTerm term) { return static_cast<int>(term); }
    /// The virial of the forces, -1/2 sum r (x) F in kJ/mol: each term adds its own, as there is no sum over atoms.
    static constexpr int virial(int row, int column) { return energyTermCount + 3 * row + column; }
    /// Present with two or more energy groups, in addition to the term's total.
    static constexpr int groupPair(int pair, GroupPairTerm term) {
        return virial(3, 0) + groupPairTermCount * pair + static_cast<int>(term);
    }
};

/// What kernels share. Positions and forces are in slots: the order of the pair list's clusters, which each search
/// changes, with unused slots between them. A search also wraps each atom into the box on its own, so molecules are
/// not whole and every difference vector needs Box::nearestImage. The spans never move.
struct AtomsView {
    gpu::DeviceSpan<Float4> xq;  // position and charge in e
    ForceSums forces;            // whoever consumes a force clears it
    gpu::DeviceSpan<int> slotOfAtom;
    gpu::DeviceSpan<int> atomOfSlot;   // -1 for an unused slot
    gpu::DeviceSpan<Cell> cell;        // one element
    gpu::DeviceSpan<gpu::Sum> totals;  // whoever consumes them clears them
    gpu::DeviceSpan<Fault> fault;      // one element
    /// One element: the step that the device is on. Only the last kernel of a step changes it, so that the launches
    /// of ordinary steps are all alike.
    gpu::DeviceSpan<std::int64_t> step;
};

/// Owns the positions, forces and box on a device.
class Atoms {
public:
    /// Starts from the system's own positions and box.
    Atoms(gpu::Stream& stream, const System& system, Summation summation);

    const AtomsView& view() const { return view_; }
    int count() const { return static_cast<int>(view_.slotOfAtom.size()); }
    Summation summation() const { return fixedForces_.size() > 0 ? Summation::fixedPoint : Summation::floatAtomics; }

    /// A search must follow before forces are computed.
    void setPositions(gpu::Stream& stream, std::span<const Float3> positions, const Tensor& box);

    // These give atoms in their original order, and leave the forces in place.
    void gatherPositions(gpu::Stream& stream, gpu::DeviceSpan<Float3> to) const;
    void gatherForces(gpu::Stream& stream, gpu::DeviceSpan<Float3> to) const;
    // The same, downloaded; they wait for the device.
    std::vector<Float3> positions(gpu::Stream& stream) const;
    std::vector<Float3> forces(gpu::Stream& stream) const;

    void clearForces(gpu::Stream& stream) const;

private:
    int periodicAxes_;
    gpu::DeviceBuffer<Float4> xq_;
    gpu::DeviceBuffer<Float4> floatForces_;
    gpu::DeviceBuffer<Float4> clashForces_;
    gpu::DeviceBuffer<Vec4<std::int64_t>> fixedForces_;
    gpu::DeviceBuffer<int> slotOfAtom_;
    gpu::DeviceBuffer<int> atomOfSlot_;
    gpu::DeviceBuffer<Cell> cell_;
    gpu::DeviceBuffer<gpu::Sum> totals_;
    gpu::DeviceBuffer<Fault> fault_;
    gpu::DeviceBuffer<std::int64_t> step_;
    AtomsView view_;
};

}  // namespace wavemd::md
