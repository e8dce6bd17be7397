#include "md/forces/alchemy/charge_mesh.hpp"

#include <algorithm>
#include <cmath>

#include "gpu/launch.hpp"
#include "md/model/perturbation.hpp"

namespace wavemd::md {
namespace {

/// Without a soft core, lambda may lie beyond the ends.
double furthestLambda(const Settings& settings) {
    double furthest = std::max(2.0, std::abs(settings.startLambdas()[Lambda::coulomb]));
    for (const Lambdas& state : settings.alchemy.states)
        furthest = std::max(furthest, std::abs(state[Lambda::coulomb]));
    return furthest;
}

bool staysAtAnEnd(const Settings& settings) {
    const double lambda = settings.startLambdas()[Lambda::coulomb];
    return !settings.alchemy.lambdasMove() && (lambda == 0 || lambda == 1);
}

}  // namespace

ChargeMesh::ChargeMesh(gpu::Stream& stream, const System& system, const Atoms& atoms)
    : isShared_(atoms.holding().grid != nullptr),
      changesPush_(!staysAtAnEnd(system.settings)),
      side_(stream, gpu::Priority::high),
      totalsOfChanges_(stream.device(), TotalIndex::virial(3, 0)) {
    MeshSource source = meshSources(system).front();
    const auto furthest = static_cast<float>(furthestLambda(system.settings));
    std::vector<ChangingCharge> charges;
    for (const PerturbedAtom& atom : system.topology.perturbedAtoms) {
        const auto [a, b] = atom.charge;
        source.weights[atom.atom] = 0;
        source.largestExtra = std::max(source.largestExtra, std::abs(a) + furthest * std::abs(b - a));
        if (a != 0 || b != 0) charges.push_back({atom.atom, a, b - a});
    }
    charges_ = gpu::toDevice(stream, charges);
    AtomsView view = atoms.view();
    present_.emplace(stream, system, view, source, atoms.holding().grid, atoms.residents());
    view.totals = totalsOfChanges_.span();
    if (perturbsAtoms(system.topology, Lambda::coulomb))
        changes_.emplace(stream, system, view, source, atoms.holding().grid, atoms.residents());
}

void ChargeMesh::onNewSlots(gpu::Stream& stream) {
    present_.value().onNewSlots(stream);
    if (changes_) changes_->coverRegion(stream);
}

PerturbedCharges ChargeMesh::chargesFor(const gpu::Device& device, bool totals) const {
    PerturbedCharges all{present_.value().wholeGrid(device), charges_.span()};
    if (changes_ && (totals || changesPush_)) {
        const MeshView changes = changes_->wholeGrid(device).mesh;
        all.densityOfChanges = changes.density;
        all.potentialOfChanges = changes.potential;
        if (totals) all.totalsOfChanges = changes.atoms.totals;
    }
    return all;
}

void ChargeMesh::spread(gpu::Stream& stream, bool totals) {
    const PerturbedCharges all = chargesFor(stream.device(), totals);
    gpu::launch(stream, gpu::items(all.items()), SpreadCharges{all});
    besides(stream).waitFor(stream);
    present_.value().spread(stream);
}

void ChargeMesh::convolveAndGather(gpu::Stream& stream, bool totals) {
    const PerturbedCharges all = chargesFor(stream.device(), totals);
    gpu::Stream& side = besides(stream);
    present_.value().convolve(stream, totals);
    if (!all.densityOfChanges.empty()) changes_.value().convolve(side, totals);
    side.waitFor(stream);
    gpu::launch(side, gpu::items(std::max(all.items(), all.totalsOfChanges.size())), GatherCharges{all});
    present_.value().gather(stream);
    stream.waitFor(side);
}

}  // namespace wavemd::md
