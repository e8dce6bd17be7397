#include "bench/machine.hpp"

#include <cstdlib>

#include "base/build_info.hpp"
#include "base/processor.hpp"
#include "gpu/runtime.hpp"
#include "md/domain/crew.hpp"
#include "verify/report.hpp"

namespace wavemd::bench {

BenchMachine describeMachine(const run::Backend& backend) {
    const gpu::DeviceProperties device =
        backend.device ? backend.device->properties() : gpu::Device(gpu::DeviceKind::cpu).properties();
    BenchMachine machine{.host = hostName(),
                         .backend = backend.name,
                         .device = backend.device ? device.name : "CPU",
                         .architecture = device.architecture,
                         .driver = device.driver,
                         .build = buildSummary(),
                         .multiprocessors = device.multiprocessors,
                         .clockMHz = device.clockMHz,
                         .memoryClockMHz = device.memoryClockMHz};
    if (backend.crew != nullptr) machine.ranks = backend.crew->ranks().count();
    if (device.kind == gpu::DeviceKind::gpu) {
        machine.busId = backend.device->runtime().busId;
        return machine;
    }
    if (const std::string model = processorFact("model name"); !model.empty()) machine.device += ", " + model;
    machine.clockMHz = static_cast<int>(std::strtol(processorFact("cpu MHz").c_str(), nullptr, 10));
    return machine;
}

}  // namespace wavemd::bench
