#include "verify/tunings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "gpu/runtime.hpp"
#include "io/safe_files.hpp"
#include "verify/verdicts.hpp"

namespace wavemd::verify {
namespace {

constexpr int tuningVersion = 1;

using TuningsByAtoms = std::map<std::int64_t, gpu::Tuning>;

template <class Visit>
void forEachChoice(gpu::Tuning& tuning, const Visit& visit) {
    visit("graphs", tuning.graphs);
    visit("single_stream", tuning.singleStream);
    visit("fft_launches", tuning.shapes.fftLaunches);
    visit("fft_pairs_per_block", tuning.shapes.fftPairsPerBlock);
    visit("stages_networks", tuning.shapes.stagesNetworks);
}

bool isPossible(const gpu::LaunchShapes& shapes) {
    const auto pairs = static_cast<unsigned>(shapes.fftPairsPerBlock);
    return (shapes.fftLaunches == 0 || shapes.fftLaunches == 3 || shapes.fftLaunches == 5) &&
           std::popcount(pairs) <= 1 && pairs <= 32;
}

/// Throws an exception that says what is wrong with the file.
TuningsByAtoms readTunings(const std::string& path) {
    if (!io::fileExists(path)) return {};
    const auto json = nlohmann::json::parse(io::readText(path));
    if (json.at("version") != tuningVersion) throw Error("it has another version");
    TuningsByAtoms tunings;
    for (const auto& entry : json.at("systems")) {
        const std::int64_t atoms = entry.at("atoms");
        forEachChoice(tunings[atoms], [&](const char* key, auto& value) { entry.at(key).get_to(value); });
        if (atoms < 1 || !isPossible(tunings[atoms].shapes)) throw Error("a value is out of range");
    }
    return tunings;
}

}  // namespace

std::string tuningPath(const gpu::Device& device) {
    std::filesystem::path verdict = verdictPath(device.properties(), device.runtime().busId);
    return verdict.empty() ? verdict : verdict.replace_extension("tuning");
}

void storeTuning(const gpu::Device& device, std::int64_t atoms, const gpu::Tuning& tuning) {
    const std::string path = tuningPath(device);
    TuningsByAtoms tunings;
    try {
        tunings = readTunings(path);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): tuning again is what mends the file
    }
    tunings[atoms] = tuning;
    nlohmann::ordered_json json{{"format", "wavemd-tuning"}, {"version", tuningVersion}};
    for (auto& [count, choice] : tunings) {
        nlohmann::ordered_json entry{{"atoms", count}};
        forEachChoice(choice, [&](const char* key, auto value) { entry[key] = value; });
        json["systems"].push_back(entry);
    }
    storeAmongVerdicts(path, json.dump(2) + '\n');
}

std::string applyTuning(gpu::Device& device, std::int64_t atoms) {
    const std::string path = tuningPath(device);
    TuningsByAtoms tunings;
    try {
        tunings = readTunings(path);
    } catch (const std::exception& error) {
        return fmt::format("Ignoring {}: {}. Run 'wavemd bench -tune' again.\n", path, error.what());
    }
    const auto distance = [atoms](const auto& entry) {
        return std::abs(std::log2(static_cast<double>(entry.first) / static_cast<double>(atoms)));
    };
    const auto nearest = std::ranges::min_element(tunings, {}, distance);
    if (nearest == tunings.end() || distance(*nearest) > 1) return {};
    gpu::tuningOf(device) = nearest->second;
    return fmt::format("Tuned for {} atoms ({}): {}.\n", nearest->first, path, describe(nearest->second));
}

std::string describe(const gpu::Tuning& tuning) {
    const gpu::LaunchShapes& shapes = tuning.shapes;
    std::string text = fmt::format("{}, {}", tuning.graphs ? "graphs" : "no graphs",
                                   tuning.singleStream ? "a single stream" : "side streams");
    if (shapes.fftLaunches > 0) text += fmt::format(", an FFT of {} launches", shapes.fftLaunches);
    if (shapes.fftPairsPerBlock > 0) text += fmt::format(", {} pairs of FFT lines a block", shapes.fftPairsPerBlock);
    return shapes.stagesNetworks ? text : text + ", constraints in device memory";
}

}  // namespace wavemd::verify
