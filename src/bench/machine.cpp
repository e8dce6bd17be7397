#include "bench/machine.hpp"

#include <cstdlib>
#include <fstream>

#include "base/build_info.hpp"
#include "verify/report.hpp"

namespace wavemd::bench {
namespace {

/// The first value of this name in Linux's list of processors, or an empty string.
std::string processorFact(const std::string& name) {
    std::ifstream list("/proc/cpuinfo");
    for (std::string line; std::getline(list, line);) {
        const std::size_t colon = line.find(": ");
        if (line.starts_with(name) && colon != std::string::npos) return line.substr(colon + 2);
    }
    return "";
}

}  // namespace

BenchMachine describeMachine(const run::Backend& backend) {
    const gpu::DeviceProperties device =
        backend.device ? backend.device->properties() : gpu::Device(gpu::DeviceKind::cpu).properties();
    BenchMachine machine{.host = verify::hostName(),
                         .backend = backend.name,
                         .device = backend.device ? device.name : "CPU",
                         .architecture = device.architecture,
                         .driver = device.driver,
                         .build = buildSummary(),
                         .multiprocessors = device.multiprocessors,
                         .clockMHz = device.clockMHz,
                         .memoryClockMHz = device.memoryClockMHz};
    if (device.kind == gpu::DeviceKind::gpu) return machine;
    if (const std::string model = processorFact("model name"); !model.empty()) machine.device += ", " + model;
    machine.clockMHz = static_cast<int>(std::strtol(processorFact("cpu MHz").c_str(), nullptr, 10));
    return machine;
}

}  // namespace wavemd::bench
