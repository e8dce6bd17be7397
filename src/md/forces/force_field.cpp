#include "md/forces/force_field.hpp"

#include <fmt/core.h>

#include <optional>

#include "md/forces/alchemy/charge_mesh.hpp"
#include "md/forces/alchemy/end_states.hpp"
#include "md/forces/alchemy/perturbed_forces.hpp"
#include "md/forces/bonded/bonded_forces.hpp"
#include "md/forces/pairs/nonbonded.hpp"
#include "md/forces/slow_forces.hpp"
#include "md/model/multiple_steps.hpp"
#include "md/model/perturbation.hpp"

namespace wavemd::md {
namespace {

/// The long-range terms of a system with perturbed atoms.
struct MixedLongRange {
    MixedLongRange(gpu::Stream& stream, const System& system, const Atoms& atoms, gpu::DeviceSpan<const AtomEnds> ends)
        : coulomb(stream, system, atoms, Lambda::coulomb, ends), vdw(stream, system, atoms, Lambda::vdw, ends) {
        if (system.settings.coulomb.kind == CoulombKind::pme && !atoms.holding().isHome())
            charges.emplace(stream, system, atoms);
    }

    EndStates coulomb, vdw;
    std::optional<ChargeMesh> charges;
};

}  // namespace

// The mesh is a chain of short kernels and the longest path through a step, so it stays on the caller's stream.
// The pairs fill the device around it.
struct ForceField::Parts {
    Parts(gpu::Stream& stream, const System& system, const Atoms& all)
        : steps(system.settings.multipleSteps),
          atoms(all),
          ownSlow(steps.factor > 1 ? std::make_unique<Atoms>(stream.device(), all) : nullptr),
          slow(ownSlow ? *ownSlow : all),
          pairStream(stream, gpu::Priority::normal),
          listedStream(stream, gpu::Priority::high) {}

    MultipleSteps steps;
    const Atoms& atoms;
    std::unique_ptr<Atoms> ownSlow;
    const Atoms& slow;
    gpu::Stream pairStream;
    gpu::Stream listedStream;
    std::optional<Nonbonded> nonbonded;
    std::optional<BondedForces> bonded, slowBonded;
    std::optional<PmeSettings> pme;
    std::optional<PerturbedForces> perturbed;
    std::optional<LongRange> longRange;  // one of these two
    std::optional<MixedLongRange> mixed;
    ForcePlan plan;
};

ForceField::ForceField(gpu::Stream& stream, const System& system, const Atoms& atoms, const ForceOptions& options)
    : parts_(std::make_unique<Parts>(stream, system, atoms)) {
    Parts& p = *parts_;
    const Settings& settings = system.settings;
    const Holding& holding = atoms.holding();
    if (!holding.isHome())
        p.nonbonded.emplace(stream, system, (p.steps.slows(SlowForce::nonbonded) ? p.slow : atoms).view(), options,
                            holding.clusters);
    if (!holding.isRegion() && slowsListedKinds(p.steps)) {
        p.bonded.emplace(stream, withListedLevel(system, false), atoms);
        p.slowBonded.emplace(stream, withListedLevel(system, true), p.slow);
    } else if (!holding.isRegion()) {
        p.bonded.emplace(stream, system, atoms);
    }
    if (settings.hasMesh()) p.pme = settings.pme;
    if (settings.alchemy.perturbs())
        p.perturbed.emplace(stream, system, atoms, p.nonbonded ? p.nonbonded->list() : PairListView{});
    if (p.perturbed && !system.topology.perturbedAtoms.empty()) {
        p.mixed.emplace(stream, system, p.slow, p.perturbed->endsOfSlots());
    } else {
        p.longRange.emplace(stream, system, atoms, p.slow);
    }
}

ForceField::~ForceField() = default;

const ListSchedule& ForceField::schedule() const { return parts_->nonbonded.value().schedule(); }

void ForceField::startSearch(gpu::Stream& stream, const Arrivals* arrivals) {
    Parts& p = *parts_;
    if (!p.nonbonded) {
        p.atoms.clearForces(stream);
    } else if (arrivals != nullptr) {
        p.nonbonded->sort(stream, *arrivals, p.atoms.residents());
    } else {
        p.nonbonded->sort(stream);
    }
    if (p.ownSlow) (p.nonbonded && p.steps.slows(SlowForce::nonbonded) ? p.atoms : p.slow).clearForces(stream);
    if (p.perturbed) p.perturbed->onNewSlots(stream);
    p.pairStream.waitFor(stream);
    if (p.nonbonded) p.nonbonded->startSearch(p.pairStream);
    if (p.longRange) p.longRange->onNewSlots(stream);
    if (p.mixed) {
        p.mixed->coulomb.onNewSlots(stream);
        p.mixed->vdw.onNewSlots(stream);
        if (p.mixed->charges) p.mixed->charges->onNewSlots(stream);
    }
    if (p.bonded) p.bonded->onNewSlots(stream);
    if (p.slowBonded) p.slowBonded->onNewSlots(stream);
}

void ForceField::finishSearch(gpu::Stream& stream) {
    Parts& p = *parts_;
    if (!p.nonbonded) return;
    p.nonbonded->finishSearch(p.pairStream);
    if (p.perturbed) p.perturbed->pickPairs(p.pairStream, p.nonbonded->list(), p.nonbonded->schedule().outerRadius);
    stream.waitFor(p.pairStream);
}

void ForceField::growLambdas(gpu::Stream& stream) const {
    if (parts_->perturbed) parts_->perturbed->growLambdas(stream);
}

void ForceField::addForces(gpu::Stream& stream, const ForcePlan& plan) {
    Parts& p = *parts_;
    p.plan = plan;
    const bool slowToo = plan.slowWeight != 0;
    p.pairStream.waitFor(stream);
    p.listedStream.waitFor(stream);
    if (slowToo && p.longRange) p.longRange->spread(stream);
    ChargeMesh* charges = slowToo && p.mixed && p.mixed->charges ? &*p.mixed->charges : nullptr;
    if (charges != nullptr) charges->spread(stream, plan.totals);
    if (p.bonded) p.bonded->addForces(p.listedStream, plan.totals);
    if (slowToo && p.slowBonded) p.slowBonded->addForces(p.listedStream, plan.totals);
    if (p.perturbed) p.perturbed->addForces(p.listedStream, plan);
    if (slowToo && p.mixed) {
        p.mixed->coulomb.addForces(p.listedStream, plan.totals);
        // Meshes that are split over ranks share their buffers for messages.
        p.mixed->vdw.addForces(p.atoms.holding().grid != nullptr ? stream : p.listedStream, plan.totals);
    }
    if (p.longRange) p.longRange->addBesideMeshes(p.listedStream, plan.totals, slowToo);
    if (p.nonbonded && (slowToo || !p.steps.slows(SlowForce::nonbonded))) p.nonbonded->computePairs(p.pairStream, plan);
    if (slowToo && p.longRange) p.longRange->convolveAndGather(stream, plan.totals);
    if (charges != nullptr) charges->convolveAndGather(stream, plan.totals);
}

void ForceField::joinForces(gpu::Stream& stream) {
    Parts& p = *parts_;
    stream.waitFor(p.listedStream);
    stream.waitFor(p.pairStream);
    if (p.nonbonded && p.plan.totals) p.nonbonded->addTotals(p.pairStream);
    // A slow bias runs at every step, for its records.
    if (p.ownSlow && (p.plan.slowWeight != 0 || p.steps.slows(SlowForce::pull)))
        addSlowForces(stream, p.plan.slowWeight, p.plan.keepsSlow);
}

void ForceField::joinTotals(gpu::Stream& stream) {
    if (parts_->plan.totals) stream.waitFor(parts_->pairStream);
}

const AtomsView& ForceField::slowView() const { return parts_->slow.view(); }

void ForceField::addSlowForces(gpu::Stream& stream, float weight, bool keeps) const {
    gpu::launch(stream, gpu::items(slowView().xq.size()),
                AddSlowForces{slowView().forces, parts_->atoms.view().forces, weight, keeps});
}

std::vector<std::string> ForceField::describe() const {
    std::vector<std::string> lines = parts_->nonbonded.value().describe();
    if (const std::optional<PmeSettings>& pme = parts_->pme) {
        lines.push_back(
            fmt::format("PME grid: {} x {} x {}, order {}", pme->grid.x, pme->grid.y, pme->grid.z, pme->order));
    }
    return lines;
}

}  // namespace wavemd::md
