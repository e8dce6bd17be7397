#include "md/forces/force_field.hpp"

#include <fmt/core.h>

#include "md/forces/bonded/bonded_forces.hpp"
#include "md/forces/corrections/corrections.hpp"
#include "md/forces/external/external_forces.hpp"
#include "md/forces/pairs/nonbonded.hpp"
#include "md/forces/pme/mesh.hpp"
#include "md/model/system.hpp"

namespace wavemd::md {
namespace {

std::vector<Mesh> makeMeshes(gpu::Stream& stream, const System& system, const AtomsView& atoms) {
    std::vector<Mesh> meshes;
    for (const MeshSource& source : meshSources(system)) meshes.emplace_back(stream, system, atoms, source);
    return meshes;
}

}  // namespace

// The mesh is a chain of short kernels and the longest path through a step, so it stays on the caller's stream.
// The pairs fill the device around it.
struct ForceField::Parts {
    Nonbonded nonbonded;
    std::vector<Mesh> meshes;
    BondedForces bonded;
    ExternalForces external;
    Corrections corrections;
    PmeSettings pme;
    gpu::Stream pairStream;
    gpu::Stream listedStream;
    bool hasTotals = false;
};

ForceField::ForceField(gpu::Stream& stream, const System& system, const Atoms& atoms, const ForceOptions& options)
    : parts_(new Parts{.nonbonded{stream, system, atoms.view(), options},
                       .meshes = makeMeshes(stream, system, atoms.view()),
                       .bonded{stream, system, atoms},
                       .external{stream, system, atoms},
                       .corrections{stream, system, atoms},
                       .pme = system.settings.pme,
                       .pairStream = gpu::Stream(stream, gpu::Priority::normal),
                       .listedStream = gpu::Stream(stream, gpu::Priority::high)}) {}

ForceField::~ForceField() = default;

const ListSchedule& ForceField::schedule() const { return parts_->nonbonded.schedule(); }

void ForceField::startSearch(gpu::Stream& stream) {
    Parts& p = *parts_;
    p.nonbonded.sort(stream);
    p.pairStream.waitFor(stream);
    p.nonbonded.startSearch(p.pairStream);
    for (Mesh& mesh : p.meshes) mesh.onNewSlots(stream);
    p.bonded.onNewSlots(stream);
}

void ForceField::finishSearch(gpu::Stream& stream) {
    parts_->nonbonded.finishSearch(parts_->pairStream);
    stream.waitFor(parts_->pairStream);
}

void ForceField::addForces(gpu::Stream& stream, const ForcePlan& plan) {
    Parts& p = *parts_;
    p.pairStream.waitFor(stream);
    p.listedStream.waitFor(stream);
    for (Mesh& mesh : p.meshes) mesh.spread(stream);
    p.bonded.addForces(p.listedStream, plan.totals);
    p.external.addForces(p.listedStream, plan.totals);
    p.corrections.addForces(p.listedStream, plan.totals);
    p.nonbonded.computePairs(p.pairStream, plan);
    p.hasTotals = plan.totals;
    for (Mesh& mesh : p.meshes) mesh.convolveAndGather(stream, plan.totals);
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
    if (const PmeSettings& pme = parts_->pme; !parts_->meshes.empty()) {
        lines.push_back(fmt::format("PME grid: {} x {} x {}, order {}", pme.grid.x, pme.grid.y, pme.grid.z, pme.order));
    }
    return lines;
}

}  // namespace wavemd::md
