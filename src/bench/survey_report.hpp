#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

// One report on all devices of a cluster.
namespace wavemd::bench {

/// From best to worst.
enum class Health : std::uint8_t { right, rightWithSafeBuilds, slow, untested, silent, wrong };

struct SurveyedDevice {
    std::string host;
    int rank = 0;
    int index = 0;     // among the GPUs that its rank sees
    std::string kind;  // the name and architecture; empty if it did not tell
    Health health = Health::silent;
    std::string detail;                   // why it is not right
    std::map<std::string, double> rates;  // ns/day, by system
    std::string json;                     // its own report

    std::string label() const;
};

/// Marks each sound device that falls short of its kind's median, on any system, by more than the tolerance.
void markSlowDevices(std::span<SurveyedDevice> devices, double tolerancePercent);

/// A block for each kind of device, and then every device that is not right.
std::string surveyText(std::span<const SurveyedDevice> devices);
std::string surveyJson(const std::string& command, std::span<const SurveyedDevice> devices);

/// A case for each device.
std::string surveyJunit(const std::string& command, std::span<const SurveyedDevice> devices);

}  // namespace wavemd::bench
