#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gpu/buffer.hpp"
#include "gpu/sum.hpp"
#include "md/atoms/cell.hpp"
#include "md/atoms/fault.hpp"
#include "md/atoms/holding.hpp"
#include "md/model/alchemy_state.hpp"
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
    // As in AlchemySample. Its differences, one for each lambda state, come last of all.
    static constexpr int curvedSlope(Lambda which) { return virial(3, 0) + static_cast<int>(which); }
    static constexpr int linearSlope(Lambda which) { return curvedSlope(which) + lambdaCount; }
    /// Present with two or more energy groups, in addition to the term's total.
    static constexpr int groupPair(int pair, GroupPairTerm term) {
        return virial(3, 0) + 2 * lambdaCount + groupPairTermCount * pair + static_cast<int>(term);
    }
};

/// What totals in that order say.
struct TotalParts {
    std::array<double, energyTermCount> energies{};
    std::vector<std::array<double, groupPairTermCount>> groupPairs;
    AlchemySample alchemy;

    static TotalParts of(std::span<const double> totals, std::size_t states);
};

/// What kernels share. Positions and forces are in slots: the order of the pair list's clusters, which each search
/// changes, with unused slots between them. A search also wraps each atom into the box on its own, so molecules are
/// not whole and every difference vector needs Box::nearestImage. The spans never move.
struct AtomsView {
    gpu::DeviceSpan<Float4> xq;  // position and charge in e; a perturbed atom has none
    ForceSums forces;            // whoever consumes a force clears it
    gpu::DeviceSpan<int> slotOfAtom;
    gpu::DeviceSpan<int> atomOfSlot;   // -1 for an unused slot
    gpu::DeviceSpan<Cell> cell;        // one element
    gpu::DeviceSpan<gpu::Sum> totals;  // whoever consumes them clears them
    gpu::DeviceSpan<Fault> fault;      // one element
    /// One element: the step that the device is on. Only the last kernel of a step changes it, so that the launches
    /// of ordinary steps are all alike.
    gpu::DeviceSpan<std::int64_t> step;
    gpu::DeviceSpan<PerLambda<float>> lambdas;  // one element
};

/// Owns the positions, forces and box on a device.
class Atoms {
public:
    /// Starts from the system's own positions and box.
    Atoms(gpu::Stream& stream, const System& system, Summation summation, Holding holding = {});
    /// Other slots, in the box of `lead` and with its totals.
    Atoms(gpu::Stream& stream, const System& system, const Atoms& lead, Holding holding);
    /// Other charges, forces and totals in the slots and the box of `lead`. Whoever uses them copies the positions.
    Atoms(gpu::Stream& stream, const System& system, const Atoms& lead);
    /// Other forces, with all else of `lead`.
    Atoms(gpu::Device& device, const Atoms& lead);

    const AtomsView& view() const { return view_; }
    const Holding& holding() const { return holding_; }
    /// The first slots, which leave out the guests of a home.
    std::size_t ownSlots() const { return holding_.isHome() ? holding_.end - holding_.first : view_.xq.size(); }
    /// Of a region: AtomsView::atomOfSlot with -1 for the atoms that are only near it.
    gpu::DeviceSpan<int> residents() const { return residents_; }
    int count() const { return static_cast<int>(ownView().slotOfAtom.size()); }
    Summation summation() const { return fixedForces_.size() > 0 ? Summation::fixedPoint : Summation::floatAtomics; }

    /// A search must follow before forces are computed.
    void setPositions(gpu::Stream& stream, std::span<const Float3> positions, const Tensor& box);
    void setPositions(gpu::Stream& stream, gpu::DeviceSpan<const Float3> positions, const Tensor& box);

    void setLambdas(gpu::Stream& stream, const Lambdas& lambdas) const;
    /// The last of the totals.
    gpu::DeviceSpan<gpu::Sum> differences() const {
        return view_.totals.subspan(view_.totals.size() - states_, states_);
    }

    // These give the count() own atoms in their original order, and leave the forces in place.
    void gatherPositions(gpu::Stream& stream, gpu::DeviceSpan<Float3> to) const;
    void gatherForces(gpu::Stream& stream, gpu::DeviceSpan<Float3> to) const;
    // The same, downloaded; they wait for the device.
    std::vector<Float3> positions(gpu::Stream& stream) const;
    std::vector<Float3> forces(gpu::Stream& stream) const;

    void clearForces(gpu::Stream& stream) const;

private:
    void allocateForces(gpu::Device& device, Summation summation, std::size_t slots);

    AtomsView ownView() const;

    Holding holding_;
    int periodicAxes_;
    std::size_t states_;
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
    gpu::DeviceBuffer<PerLambda<float>> lambdas_;
    gpu::DeviceBuffer<int> residentOfSlot_;
    gpu::DeviceSpan<int> residents_;
    AtomsView view_;
};

}  // namespace wavemd::md
