#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "bench/result.hpp"

namespace wavemd::bench {

using Sensors = std::function<BenchReadings()>;

/// Those of a GPU: through NVML, or AMD's hwmon files under `busFolder`. What neither has reads as 0.
Sensors sensorsOf(const std::string& busId, const std::string& busFolder = "/sys/bus/pci/devices");

/// Reads the sensors ten times a second for as long as it lives.
class SensorWatch {
public:
    explicit SensorWatch(Sensors sensors);

    /// The mean clock and power, and the highest temperature.
    BenchReadings summary();

private:
    std::mutex mutex_;
    std::vector<BenchReadings> readings_;
    std::jthread reader_;
};

}  // namespace wavemd::bench
