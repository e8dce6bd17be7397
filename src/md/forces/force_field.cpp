#include "md/forces/force_field.hpp"

#include <fmt/core.h>

#include <optional>

#include "md/forces/alchemy/end_states.hpp"
#include "md/forces/alchemy/perturbed_forces.hpp"
#include "md/forces/bonded/bonded_forces.hpp"
#include "md/forces/pairs/nonbonded.hpp"
#include "md/model/perturbation.hpp"

namespace wavemd::md {
namespace {

/// The long-range terms of a system with perturbed atoms.
struct MixedLongRange {
    MixedLongRange(gpu::Stream& stream, const System& system, const Atoms& atoms, gpu::DeviceSpan<const AtomEnds> ends)
        : coulomb(stream, system, atoms, Lambda::coulomb, ends),
          vdw(stream, system, atoms, Lambda::vdw, ends),
          secondMeshStream(stream, gpu::Priority::high) {}

    EndStates coulomb, vdw;
    gpu::Stream secondMeshStream;
};

}  // namespace

// The mesh is a chain of short kernels and the longest path through a step, so it stays on the caller's stream.
// The pairs fill the device around it.
struct ForceField::Parts {
    Nonbonded nonbonded;
    BondedForces bonded;
    std::optional<PmeSettings> pme;
    gpu::Stream pairStream;
    gpu::Stream listedStream;
    std::optional<PerturbedForces> perturbed;
    std::optional<LongRange> longRange;  // one of these two
    std::optional<MixedLongRange> mixed;
    bool hasTotals = false;
};

ForceField::ForceField(gpu::Stream& stream, const System& system, const Atoms& atoms, const ForceOptions& options)
    : parts_(new Parts{.nonbonded{stream, system, atoms.view(), options},
                       .bonded{stream, system, atoms},
                       .pairStream = gpu::Stream(stream, gpu::Priority::normal),
                       .listedStream = gpu::Stream(stream, gpu::Priority::high)}) {
    Parts& p = *parts_;
    const Settings& settings = system.settings;
    if (settings.coulomb.kind == CoulombKind::pme || settings.vdw.kind == VdwKind::pme) p.pme = settings.pme;
    if (settings.alchemy.perturbs()) p.perturbed.emplace(stream, system, atoms, p.nonbonded.list());
    if (p.perturbed && !system.topology.perturbedAtoms.empty()) {
        p.mixed.emplace(stream, system, atoms, p.perturbed->endsOfSlots());
    } else {
        p.longRange.emplace(stream, system, atoms);
    }
}

ForceField::~ForceField() = default;

const ListSchedule& ForceField::schedule() const { return parts_->nonbonded.schedule(); }

void ForceField::startSearch(gpu::Stream& stream) {
    Parts& p = *parts_;
    p.nonbonded.sort(stream);
    if (p.perturbed) p.perturbed->onNewSlots(stream);
    p.pairStream.waitFor(stream);
    p.nonbonded.startSearch(p.pairStream);
    if (p.longRange) p.longRange->onNewSlots(stream);
    if (p.mixed) {
        p.mixed->coulomb.onNewSlots(stream);
        p.mixed->vdw.onNewSlots(stream);
    }
    p.bonded.onNewSlots(stream);
}

void ForceField::finishSearch(gpu::Stream& stream) {
    Parts& p = *parts_;
    p.nonbonded.finishSearch(p.pairStream);
    if (p.perturbed) p.perturbed->pickPairs(p.pairStream, p.nonbonded.list(), schedule().outerRadius);
    stream.waitFor(p.pairStream);
}

void ForceField::growLambdas(gpu::Stream& stream) const {
    if (parts_->perturbed) parts_->perturbed->growLambdas(stream);
}

void ForceField::addForces(gpu::Stream& stream, const ForcePlan& plan) {
    Parts& p = *parts_;
    p.pairStream.waitFor(stream);
    p.listedStream.waitFor(stream);
    if (p.longRange) p.longRange->spread(stream);
    if (p.mixed) p.mixed->coulomb.addForces(stream, p.mixed->secondMeshStream, plan.totals);
    p.bonded.addForces(p.listedStream, plan.totals);
    if (p.perturbed) p.perturbed->addForces(p.listedStream, plan);
    if (p.mixed) p.mixed->vdw.addForces(p.listedStream, p.listedStream, plan.totals);
    if (p.longRange) p.longRange->addBesideMeshes(p.listedStream, plan.totals);
    p.nonbonded.computePairs(p.pairStream, plan);
    p.hasTotals = plan.totals;
    if (p.longRange) p.longRange->convolveAndGather(stream, plan.totals);
}

void ForceField::joinForces(gpu::Stream& stream) {
    stream.waitFor(parts_->listedStream);
    stream.waitFor(parts_->pairStream);
    if (parts_->hasTotals) parts_->nonbonded.addTotals(parts_->pairStream);
}

void ForceField::joinTotals(gpu::Stream& stream) {
    if (parts_->hasTotals) stream.waitFor(parts_->pairStream);
}

std::vector<std::string> ForceField::describe() const {
    std::vector<std::string> lines = parts_->nonbonded.describe();
    if (const std::optional<PmeSettings>& pme = parts_->pme) {
        lines.push_back(
            fmt::format("PME grid: {} x {} x {}, order {}", pme->grid.x, pme->grid.y, pme->grid.z, pme->order));
    }
    return lines;
}

}  // namespace wavemd::md
