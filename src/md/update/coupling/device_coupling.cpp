#include "md/update/coupling/device_coupling.hpp"

#include "gpu/launch.hpp"

namespace wavemd::md {

DeviceCoupling::DeviceCoupling(gpu::Stream& stream, const System& system, const AtomsView& atoms)
    : state_(stream.device(), 1),
      baths_(stream.device(), system.settings.thermostat.groups.size()),
      motions_(gpu::toDevice(stream, bulkMotions<float>(system))),
      measures_(stream.device(),
                MeasureIndex{static_cast<int>(baths_.size())}.momentum(static_cast<int>(motions_.size()))),
      annealingPoints_(gpu::toDevice(stream, annealingPoints(system.settings))),
      arguments_{.atoms = atoms,
                 .coupling = {state_.span(), baths_.span(), motions_.span(), measures_.span()},
                 .annealingPoints = annealingPoints_.span(),
                 .parameters = couplingParameters(system)} {}

void DeviceCoupling::load(gpu::Stream& stream, const CouplingData<float>& data) const {
    gpu::upload(stream, std::span(&data.state, 1), view().state);
    gpu::upload(stream, data.baths, view().baths);
    gpu::clear(stream, view().measures);
}

void DeviceCoupling::run(gpu::Stream& stream, const CouplingPlan& plan) const {
    Couple arguments = arguments_;
    arguments.plan = plan;
    gpu::launch(stream, gpu::items(1), arguments);
}

}  // namespace wavemd::md
