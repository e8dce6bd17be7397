#include "bench/survey_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include "io/junit.hpp"

namespace wavemd::bench {
namespace {

constexpr int surveyFormatVersion = 1;

const char* healthWord(Health health) {
    constexpr std::array words{"right", "right with safe builds", "slow", "untested", "silent", "wrong"};
    return words.at(static_cast<std::size_t>(health));
}

/// For each system, the rates of the devices of one kind, in rising order.
std::map<std::string, std::vector<double>> ratesOfKind(std::span<const SurveyedDevice> devices,
                                                       const std::string& kind) {
    std::map<std::string, std::vector<double>> rates;
    for (const SurveyedDevice& device : devices) {
        if (device.kind != kind) continue;
        for (const auto& [system, rate] : device.rates) rates[system].push_back(rate);
    }
    for (auto& [system, values] : rates) std::ranges::sort(values);
    return rates;
}

/// Of two devices, the faster one sets the measure.
double upperMedian(const std::vector<double>& sorted) { return sorted[sorted.size() / 2]; }

std::string kindText(std::span<const SurveyedDevice> devices, const std::string& kind) {
    std::map<Health, std::vector<std::string>> labels;
    for (const SurveyedDevice& device : devices) {
        if (device.kind == kind) labels[device.health].push_back(device.label());
    }
    std::string text = fmt::format("{}\n", kind.empty() ? "Of unknown kind" : kind);
    for (const auto& [health, names] : labels) {
        text += fmt::format("  {} {}: {}\n", names.size(), healthWord(health), fmt::join(names, ", "));
    }
    for (const auto& [system, rates] : ratesOfKind(devices, kind)) {
        text += fmt::format("  {}: median {:.1f} ns/day, from {:.1f} to {:.1f}\n", system, upperMedian(rates),
                            rates.front(), rates.back());
    }
    return text + '\n';
}

}  // namespace

std::string SurveyedDevice::label() const { return fmt::format("{}:{} (rank {})", host, index, rank); }

void markSlowDevices(std::span<SurveyedDevice> devices, double tolerancePercent) {
    for (SurveyedDevice& device : devices) {
        if (device.health > Health::slow) continue;
        const std::map<std::string, std::vector<double>> peers = ratesOfKind(devices, device.kind);
        for (const auto& [system, rate] : device.rates) {
            const double median = upperMedian(peers.at(system));
            const double shortfall = 100 * (1 - rate / median);
            if (shortfall <= tolerancePercent) continue;
            device.health = Health::slow;
            device.detail += fmt::format("{}: {:.1f} ns/day is {:.0f}% below the median of its kind, {:.1f}.\n", system,
                                         rate, shortfall, median);
        }
    }
}

std::string surveyText(std::span<const SurveyedDevice> devices) {
    std::vector<std::string> kinds;
    std::string failures;
    int flagged = 0;
    for (const SurveyedDevice& device : devices) {
        if (std::ranges::find(kinds, device.kind) == kinds.end()) kinds.push_back(device.kind);
        if (device.health == Health::right) continue;
        ++flagged;
        failures += fmt::format("\n{} is {}.\n{}", device.label(), healthWord(device.health), device.detail);
    }
    std::string text;
    for (const std::string& kind : kinds) text += kindText(devices, kind);
    return text + fmt::format("{} of {} devices are flagged.\n", flagged, devices.size()) + failures;
}

std::string surveyJson(const std::string& command, std::span<const SurveyedDevice> devices) {
    using Json = nlohmann::ordered_json;
    Json list = Json::array();
    for (const SurveyedDevice& device : devices) {
        const Json own = Json::parse(device.json, nullptr, false);
        list.push_back({{"host", device.host},
                        {"rank", device.rank},
                        {"gpu", device.index},
                        {"kind", device.kind},
                        {"health", healthWord(device.health)},
                        {"detail", device.detail},
                        {"report", own.is_discarded() ? Json() : own}});
    }
    const Json file{{"format", "wavemd-cluster"},
                    {"version", surveyFormatVersion},
                    {"command", command},
                    {"date", io::timestamp()},
                    {"devices", list}};
    return file.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string surveyJunit(const std::string& command, std::span<const SurveyedDevice> devices) {
    std::vector<io::JunitCase> cases;
    for (const SurveyedDevice& device : devices) {
        const bool untested = device.health == Health::untested || device.health == Health::silent;
        cases.push_back({device.label(),
                         device.health == Health::right ? ""
                         : untested                     ? "error"
                                                        : "failure",
                         healthWord(device.health), device.detail});
    }
    return io::junitText(command, devices.front().host, cases, surveyText(devices));
}

}  // namespace wavemd::bench
