#include "md/forces/alchemy/end_states.hpp"

#include "gpu/launch.hpp"
#include "md/forces/corrections/ewald_terms.hpp"
#include "md/model/perturbation.hpp"

namespace wavemd::md {
namespace {

bool hasForces(const System& system, Lambda lambda) {
    const Settings& settings = system.settings;
    if (lambda == Lambda::vdw) return settings.vdw.kind == VdwKind::pme || !settings.walls.sides.empty();
    const auto [x, y, z] = settings.electricField;
    return dipoleTerm(system).present() || x.amplitude != 0 || y.amplitude != 0 || z.amplitude != 0;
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
            .slots = hasForces(system, lambda) ? static_cast<int>(a.xq.size()) : 0,
            .totals = static_cast<int>(a.totals.size())};
    const double weightOfB = system.settings.startLambdas()[lambda];
    if (ends_.size() == 2 && !system.settings.alchemy.lambdasMove() && (weightOfB == 0 || weightOfB == 1))
        weightless_ = weightOfB == 0 ? 1 : 0;
}

void EndStates::onNewSlots(gpu::Stream& stream) {
    gpu::launch(stream, gpu::items(mix_.slots), copy_);
    for (End& end : ends_) end.terms.onNewSlots(stream);
}

void EndStates::addForces(gpu::Stream& stream, bool totals) {
    gpu::launch(stream, gpu::items(mix_.slots), copy_);
    for (int end = 0; end < std::ssize(ends_); ++end) {
        if (end == weightless_ && !totals) continue;
        LongRange& terms = ends_[end].terms;
        terms.spread(stream);
        terms.addBesideMeshes(stream, totals);
        terms.convolveAndGather(stream, totals);
    }
    MixEnds mix = mix_;
    if (!totals) mix.totals = 0;
    gpu::launch(stream, gpu::items(std::max(mix.slots, mix.totals)), mix);
}

}  // namespace wavemd::md
