#include "md/atoms/atoms.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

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

/// AtomsView::atomOfSlot before the first search. Atoms that are not held all have the last slot.
std::vector<int> firstSlotsOf(const Holding& holding, int atoms) {
    if (holding.isRegion()) {
        if (holding.clusters >= (1 << slotBits) / clusterSize)
            throw Error("One device cannot hold this rank's share of the system. Start more ranks.");
        return std::vector<int>(std::size_t{clusterSize} * (holding.clusters + 1), -1);
    }
    if (!holding.isHome() && atoms > mostAtoms) {
        throw Error(
            fmt::format("The system has {} atoms, and one device holds at most {}. Split it over several with mpirun.",
                        atoms, mostAtoms));
    }
    std::vector<int> order(std::min(holding.end, atoms) - holding.first);
    std::iota(order.begin(), order.end(), holding.first);
    order.insert(order.end(), holding.guests.begin(), holding.guests.end());
    order.resize(holding.isHome() ? order.size() + 1 : slotCapacity(atoms), -1);
    return order;
}

void uploadCell(gpu::Stream& stream, const Tensor& box, int periodicAxes, gpu::DeviceSpan<Cell> to) {
    Cell cell{};
    cell.set(box, periodicAxes);
    gpu::upload(stream, {&cell, 1}, to);
}

/// A step is 2^-33 of the natural force or less, far below a float's rounding of any force that matters, and a term may
/// be 2^25 times that force. In water that makes steps of 6e-8 kJ/mol/nm, and terms of up to 3e10.
float fixedStepsPerForce(const System& system) { return std::ldexp(1.F, 33 - std::ilogb(naturalUnits(system).force)); }

}  // namespace

TotalParts TotalParts::of(std::span<const double> totals, std::size_t states) {
    TotalParts parts;
    std::copy_n(totals.begin(), energyTermCount, parts.energies.begin());
    for (const Lambda which : allLambdas) {
        parts.alchemy.curvedSlopes[which] = totals[TotalIndex::curvedSlope(which)];
        parts.alchemy.linearSlopes[which] = totals[TotalIndex::linearSlope(which)];
    }
    for (std::size_t first = TotalIndex::groupPair(0, {}); first + states < totals.size(); first += groupPairTermCount)
        std::copy_n(&totals[first], groupPairTermCount, parts.groupPairs.emplace_back().begin());
    parts.alchemy.curvedDifferences.assign(totals.last(states).begin(), totals.last(states).end());
    return parts;
}

Atoms::Atoms(gpu::Stream& stream, const System& system, Summation summation, Holding holding)
    : holding_(std::move(holding)),
      periodicAxes_(system.settings.periodicAxes),
      states_(system.settings.alchemy.states.size()) {
    const Topology& topology = system.topology;
    const std::vector<int> atomOfSlot = firstSlotsOf(holding_, topology.atomCount());
    const int slots = static_cast<int>(atomOfSlot.size());
    std::vector<Float4> xq(slots, {farAway, farAway, farAway, 0});
    std::vector<int> slotOfAtom(topology.atomCount(), slots - 1);
    for (int slot = 0; slot < slots && atomOfSlot[slot] >= 0; ++slot) {
        const int atom = atomOfSlot[slot];
        xq[slot] = withW(system.start.x[atom], topology.charges[atom]);
        slotOfAtom[atom] = slot;
    }
    for (const PerturbedAtom& perturbed : topology.perturbedAtoms) xq[slotOfAtom[perturbed.atom]].w = 0;
    xq.back() = {-farAway, -farAway, -farAway, 0};  // pads the pair list, and is far from unused slots too
    xq_ = gpu::toDevice(stream, xq);
    slotOfAtom_ = gpu::toDevice(stream, slotOfAtom);
    atomOfSlot_ = gpu::toDevice(stream, atomOfSlot);
    if (holding_.isRegion()) residentOfSlot_ = gpu::toDevice(stream, atomOfSlot);
    residents_ = residentOfSlot_.span();

    gpu::Device& device = stream.device();
    allocateForces(device, summation, xq.size());
    const int groupPairs = groupPairCount(topology.energyGroups.count());
    totals_ = {device, TotalIndex::groupPair(groupPairs > 1 ? groupPairs : 0, {}) + states_};
    fault_ = {device, 1};
    cell_ = {device, 1};
    uploadCell(stream, system.start.box, periodicAxes_, cell_.span());
    step_ = gpu::toDevice(stream, std::vector{system.settings.firstStep});
    lambdas_ = gpu::toDevice(stream, std::vector{system.settings.startLambdas().as<float>()});

    const float steps = fixedStepsPerForce(system);
    view_ = {.xq = xq_.span(),
             .forces = {floatForces_.span(), fixedForces_.span(), clashForces_.span(), steps, 1 / steps},
             .slotOfAtom = slotOfAtom_.span(),
             .atomOfSlot = atomOfSlot_.span(),
             .cell = cell_.span(),
             .totals = totals_.span(),
             .fault = fault_.span(),
             .step = step_.span(),
             .lambdas = lambdas_.span()};
}

Atoms::Atoms(gpu::Stream& stream, const System& system, const Atoms& lead)
    : Atoms(stream, system, lead.summation(), lead.holding_) {
    const AtomsView own = std::exchange(view_, lead.view_);
    view_.xq = own.xq;
    view_.forces = own.forces;
    view_.totals = own.totals;
    residents_ = lead.residents_;
}

Atoms::Atoms(gpu::Stream& stream, const System& system, const Atoms& lead, Holding holding)
    : Atoms(stream, system, lead.summation(), std::move(holding)) {
    const AtomsView own = std::exchange(view_, lead.view_);
    view_.xq = own.xq;
    view_.forces = own.forces;
    view_.slotOfAtom = own.slotOfAtom;
    view_.atomOfSlot = own.atomOfSlot;
}

AtomsView Atoms::ownView() const {
    AtomsView own = view_;
    if (holding_.isHome()) own.slotOfAtom = own.slotOfAtom.subspan(holding_.first, ownSlots());
    return own;
}

Atoms::Atoms(gpu::Device& device, const Atoms& lead)
    : holding_(lead.holding_),
      periodicAxes_(lead.periodicAxes_),
      states_(lead.states_),
      residents_(lead.residents_),
      view_(lead.view_) {
    allocateForces(device, lead.summation(), view_.xq.size());
    view_.forces = {floatForces_.span(), fixedForces_.span(), clashForces_.span(), view_.forces.stepsPerForce,
                    view_.forces.forcePerStep};
}

void Atoms::allocateForces(gpu::Device& device, Summation summation, std::size_t slots) {
    if (summation == Summation::fixedPoint) {
        fixedForces_ = {device, slots};
        clashForces_ = {device, slots};
    } else {
        floatForces_ = {device, slots};
    }
}

void Atoms::setLambdas(gpu::Stream& stream, const Lambdas& lambdas) const {
    gpu::upload(stream, std::vector{lambdas.as<float>()}, view_.lambdas);
}

void Atoms::setPositions(gpu::Stream& stream, std::span<const Float3> positions, const Tensor& box) {
    gpu::DeviceBuffer<Float3> staged(stream.device(), count());
    gpu::upload(stream, positions.subspan(holding_.first, count()), staged.span());
    setPositions(stream, staged.span(), box);
    stream.synchronize();
}

void Atoms::setPositions(gpu::Stream& stream, gpu::DeviceSpan<const Float3> positions, const Tensor& box) {
    gpu::launch(stream, gpu::items(count()), ScatterPositions{ownView(), positions});
    uploadCell(stream, box, periodicAxes_, cell_.span());
}

void Atoms::gatherPositions(gpu::Stream& stream, gpu::DeviceSpan<Float3> to) const {
    gpu::launch(stream, gpu::items(count()), GatherPositions{ownView(), to});
}

void Atoms::gatherForces(gpu::Stream& stream, gpu::DeviceSpan<Float3> to) const {
    gpu::launch(stream, gpu::items(count()), GatherForces{ownView(), to});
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
