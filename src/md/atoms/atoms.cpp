#include "md/atoms/atoms.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "gpu/launch.hpp"
#include "md/atoms/atom_order.hpp"
#include "md/atoms/slots.hpp"
#include "md/model/natural_units.hpp"
#include "md/model/system.hpp"

namespace wavemd::md {
namespace {

constexpr int mostAtoms = 27'000'000;
static_assert(slotCapacity(mostAtoms) < (1 << slotBits));

void uploadCell(gpu::Stream& stream, const Tensor& box, int periodicAxes, gpu::DeviceSpan<Cell> to) {
    Cell cell{};
    cell.set(box, periodicAxes);
    gpu::upload(stream, {&cell, 1}, to);
}

/// A step is 2^-33 of the natural force or less, far below a float's rounding of any force that matters, and a term may
/// be 2^25 times that force. In water that makes steps of 6e-8 kJ/mol/nm, and terms of up to 3e10.
float fixedStepsPerForce(const System& system) { return std::ldexp(1.F, 33 - std::ilogb(naturalUnits(system).force)); }

}  // namespace

Atoms::Atoms(gpu::Stream& stream, const System& system, Summation summation)
    : periodicAxes_(system.settings.periodicAxes) {
    const Topology& topology = system.topology;
    const int atoms = topology.atomCount();
    if (atoms > mostAtoms) {
        throw Error(fmt::format("The system has {} atoms, and one device holds at most {}.", atoms, mostAtoms));
    }
    const int slots = slotCapacity(atoms);

    std::vector<Float4> xq(slots, {farAway, farAway, farAway, 0});
    for (int atom = 0; atom < atoms; ++atom) xq[atom] = withW(system.start.x[atom], topology.charges[atom]);
    xq.back() = {-farAway, -farAway, -farAway, 0};  // pads the pair list, and is far from unused slots too
    xq_ = gpu::toDevice(stream, xq);

    std::vector<int> order(atoms);
    std::iota(order.begin(), order.end(), 0);
    slotOfAtom_ = gpu::toDevice(stream, order);
    order.resize(slots, -1);
    atomOfSlot_ = gpu::toDevice(stream, order);

    gpu::Device& device = stream.device();
    if (summation == Summation::fixedPoint) {
        fixedForces_ = {device, xq.size()};
        clashForces_ = {device, xq.size()};
    } else {
        floatForces_ = {device, xq.size()};
    }
    const int groupPairs = groupPairCount(topology.energyGroups.count());
    totals_ = {device, static_cast<std::size_t>(TotalIndex::groupPair(groupPairs > 1 ? groupPairs : 0, {}))};
    fault_ = {device, 1};
    cell_ = {device, 1};
    uploadCell(stream, system.start.box, periodicAxes_, cell_.span());
    step_ = gpu::toDevice(stream, std::vector{system.settings.firstStep});

    const float steps = fixedStepsPerForce(system);
    view_ = {.xq = xq_.span(),
             .forces = {floatForces_.span(), fixedForces_.span(), clashForces_.span(), steps, 1 / steps},
             .slotOfAtom = slotOfAtom_.span(),
             .atomOfSlot = atomOfSlot_.span(),
             .cell = cell_.span(),
             .totals = totals_.span(),
             .fault = fault_.span(),
             .step = step_.span()};
}

void Atoms::setPositions(gpu::Stream& stream, std::span<const Float3> positions, const Tensor& box) {
    gpu::DeviceBuffer<Float3> staged(stream.device(), count());
    gpu::upload(stream, positions, staged.span());
    gpu::launch(stream, gpu::items(count()), ScatterPositions{view_, staged.span()});
    uploadCell(stream, box, periodicAxes_, cell_.span());
    stream.synchronize();
}

void Atoms::gatherPositions(gpu::Stream& stream, gpu::DeviceSpan<Float3> to) const {
    gpu::launch(stream, gpu::items(count()), GatherPositions{view_, to});
}

void Atoms::gatherForces(gpu::Stream& stream, gpu::DeviceSpan<Float3> to) const {
    gpu::launch(stream, gpu::items(count()), GatherForces{view_, to});
}

std::vector<Float3> Atoms::positions(gpu::Stream& stream) const {
    gpu::DeviceBuffer<Float3> gathered(stream.device(), count());
    gatherPositions(stream, gathered.span());
    return gpu::toHost(stream, gathered.span());
}

std::vector<Float3> Atoms::forces(gpu::Stream& stream) const {
    gpu::DeviceBuffer<Float3> gathered(stream.device(), count());
    gatherForces(stream, gathered.span());
    return gpu::toHost(stream, gathered.span());
}

void Atoms::clearForces(gpu::Stream& stream) const {
    if (summation() == Summation::fixedPoint) {
        gpu::clear(stream, view_.forces.fixed);
        gpu::clear(stream, view_.forces.clashes);
    } else {
        gpu::clear(stream, view_.forces.floats);
    }
}

}  // namespace wavemd::md
