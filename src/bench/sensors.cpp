#include "bench/sensors.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>

#include "io/safe_files.hpp"

namespace wavemd::bench {
namespace {

/// NVML comes with NVIDIA's driver, so it is looked for at run time. Its calls return 0 on success.
template <class... Arguments>
bool callNvml(const char* name, Arguments... arguments) {
    static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    void* function = library != nullptr ? dlsym(library, name) : nullptr;
    return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

BenchReadings readNvml(void* device) {
    constexpr int clockOfMultiprocessors = 1;
    constexpr int sensorOfDie = 0;
    unsigned megahertz = 0;
    unsigned celsius = 0;
    unsigned milliwatts = 0;
    callNvml("nvmlDeviceGetClockInfo", device, clockOfMultiprocessors, &megahertz);
    callNvml("nvmlDeviceGetTemperature", device, sensorOfDie, &celsius);
    callNvml("nvmlDeviceGetPowerUsage", device, &milliwatts);
    return {1. * megahertz, 1. * celsius, milliwatts / 1e3};
}

/// The files are in Hz, thousandths of a degree and microwatts. The MI300 has only the second of each pair.
BenchReadings readHwmon(const std::filesystem::path& folder) {
    const auto firstOf = [&](std::initializer_list<const char*> names) {
        for (const char* name : names) {
            if (const double value = std::strtod(io::readText(folder / name).c_str(), nullptr); value > 0) return value;
        }
        return 0.;
    };
    return {firstOf({"freq1_input"}) / 1e6, firstOf({"temp1_input", "temp2_input"}) / 1e3,
            firstOf({"power1_average", "power1_input"}) / 1e6};
}

}  // namespace

Sensors sensorsOf(const std::string& busId, const std::string& busFolder) {
    void* device = nullptr;
    if (busId.empty()) return {};
    if (callNvml("nvmlInit_v2") && callNvml("nvmlDeviceGetHandleByPciBusId_v2", busId.c_str(), &device))
        return [device] { return readNvml(device); };
    std::string name = busId;
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    std::error_code absent;
    const std::filesystem::directory_iterator monitor(std::filesystem::path(busFolder) / name / "hwmon", absent);
    if (monitor == std::filesystem::directory_iterator()) return {};
    return [folder = monitor->path()] { return readHwmon(folder); };
}

SensorWatch::SensorWatch(Sensors sensors) {
    if (!sensors) return;
    readings_.push_back(sensors());
    reader_ = std::jthread([this, read = std::move(sensors)](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
            std::this_thread::sleep_for(std::chrono::milliseconds(100));
            const BenchReadings now = read();
            const std::lock_guard lock(mutex_);
            readings_.push_back(now);
        }
    });
}

BenchReadings SensorWatch::summary() {
    const std::lock_guard lock(mutex_);
    BenchReadings all;
    for (const BenchReadings& each : readings_) {
        all.clockMHz += each.clockMHz / static_cast<double>(readings_.size());
        all.watts += each.watts / static_cast<double>(readings_.size());
        all.celsius = std::max(all.celsius, each.celsius);
    }
    return all;
}

}  // namespace wavemd::bench
