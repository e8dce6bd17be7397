#include "md/forces/alchemy/end_states.hpp"

#include "gpu/launch.hpp"
#include "md/model/perturbation.hpp"

namespace wavemd::md {
namespace {

bool hasForces(const Settings& settings, Lambda lambda) {
    if (lambda == Lambda::vdw) return settings.vdw.kind == VdwKind::pme || !settings.walls.sides.empty();
    const auto [x, y, z] = settings.electricField;
    return settings.coulomb.kind == CoulombKind::pme || x.amplitude != 0 || y.amplitude != 0 || z.amplitude != 0;
}

}  // namespace

EndStates::EndStates(gpu::Stream& stream, const System& system, const Atoms& atoms, Lambda lambda,
                     gpu::DeviceSpan<const AtomEnds> endsOfSlots) {
    for (int end = 0; end < (perturbsAtoms(system.topology, lambda) ? 2 : 1); ++end)
        ends_.emplace_back(stream, withLongRangeOf(endState(system, end), lambda), atoms);
    const AtomsView& a = ends_.front().atoms.view();
    const AtomsView& b = ends_.back().atoms.view();
    copy_ = {atoms.view().xq, endsOfSlots, {a.xq, b.xq}};
    mix_ = {.atoms = atoms.view(),
            .forces = {a.forces, b.forces},
            .sums = {a.totals, b.totals},
            .lambda = lambda,
            .slots = hasForces(system.settings, lambda) ? static_cast<int>(a.xq.size()) : 0,
            .totals = static_cast<int>(a.totals.size())};
    const double weightOfB = system.settings.startLambdas()[lambda];
    if (ends_.size() == 2 && !system.settings.alchemy.lambdasMove() && (weightOfB == 0 || weightOfB == 1))
        weightless_ = weightOfB == 0 ? 1 : 0;
}

void EndStates::onNewSlots(gpu::Stream& stream) {
    gpu::launch(stream, gpu::items(mix_.slots), copy_);
    for (End& end : ends_) end.terms.onNewSlots(stream);
}

void EndStates::addForces(gpu::Stream& stream, gpu::Stream& side, bool totals) {
    gpu::launch(stream, gpu::items(mix_.slots), copy_);
    const bool forks = &side != &stream && ends_.size() == 2 && mix_.slots > 0 && (totals || weightless_ < 0);
    if (forks) side.waitFor(stream);
    for (int end = 0; end < std::ssize(ends_); ++end) {
        if (end == weightless_ && !totals) continue;
        gpu::Stream& own = forks && end == 1 ? side : stream;
        LongRange& terms = ends_[end].terms;
        terms.spread(own);
        terms.addBesideMeshes(own, totals);
        terms.convolveAndGather(own, totals);
    }
    if (forks) stream.waitFor(side);
    MixEnds mix = mix_;
    if (!totals) mix.totals = 0;
    gpu::launch(stream, gpu::items(std::max(mix.slots, mix.totals)), mix);
}

}  // namespace wavemd::md
