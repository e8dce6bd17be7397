#include <fmt/core.h>

#include <string>
#include <vector>

#include "io/tpr.hpp"
#include "md/model/tiling.hpp"
#include "step/measurements.hpp"

int main(int count, char** words) try {
    using namespace wavemd;
    const std::vector<std::string> arguments(words + 1, words + count);
    const std::string job = arguments.empty() ? "" : arguments[0];
    if ((arguments.size() != 2 && arguments.size() != 5) || (job != "stages" && job != "steps" && job != "accuracy")) {
        fmt::print(stderr, "Usage: step_benchmark stages|steps|accuracy FILE.tpr [COPIES_X COPIES_Y COPIES_Z]\n");
        return 1;
    }
    md::System system = io::readTpr(arguments[1]).system;
    if (arguments.size() == 5) {
        system = md::tiled(system, {std::stoi(arguments[2]), std::stoi(arguments[3]), std::stoi(arguments[4])});
    }
    gpu::Device device(gpu::availableDevices().front() == gpu::DeviceKind::gpu ? gpu::DeviceKind::gpu
                                                                               : gpu::DeviceKind::cpu);
    fmt::print("{} on {}: ", arguments[1], device.properties().name);
    if (job == "accuracy") return benchmarks::checkAccuracy(device, system) ? 0 : 1;
    (job == "stages" ? benchmarks::timeStages : benchmarks::timeSteps)(device, system);
    return 0;
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
