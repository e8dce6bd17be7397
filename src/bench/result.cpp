#include "bench/result.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"

namespace wavemd::bench {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* benchFormat = "wavemd-bench";
constexpr int benchVersion = 1;
constexpr double largestBenchNumber = 1e15;

Json systemJson(const BenchSystemResult& system) {
    Json json{{"name", system.name}, {"atoms", system.atoms}};
    if (!system.failure.empty()) {
        json["failure"] = system.failure;
        return json;
    }
    const BenchPhysics& physics = system.physics;
    json["time_step_ps"] = system.timeStep;
    json["steps_per_repeat"] = system.stepsPerRepeat;
    json["ns_per_day"] = system.rates;
    json["physics"] = {{"judge", physics.judge},
                       {"force_error", physics.forceError},
                       {"worst_atom_error", physics.worstAtomError},
                       {"drift", physics.drift ? Json(*physics.drift) : Json()},
                       {"drift_limit", physics.driftLimit},
                       {"ps", physics.picoseconds}};
    json["kernels"] = Json::array();
    for (const BenchKernel& kernel : system.kernels) {
        json["kernels"].push_back({{"name", kernel.name},
                                   {"calls_per_step", kernel.callsPerStep},
                                   {"us_per_step", kernel.microsecondsPerStep}});
    }
    return json;
}

const Json& fieldOf(const Json& object, const char* key, bool (Json::*isRight)() const noexcept, const char* kind) {
    const auto found = object.find(key);
    if (found == object.end() || !(*found.*isRight)()) throw Error(fmt::format("\"{}\" should be {}", key, kind));
    return *found;
}

std::string textOf(const Json& object, const char* key) { return fieldOf(object, key, &Json::is_string, "a string"); }
const Json& listOf(const Json& object, const char* key) { return fieldOf(object, key, &Json::is_array, "a list"); }

double inRange(const Json& number, const char* key, double lowest, double highest = largestBenchNumber) {
    if (!number.is_number() || !(number.get<double>() >= lowest && number.get<double>() <= highest)) {
        throw Error(fmt::format("\"{}\" should hold numbers from {:g} to {:g}", key, lowest, highest));
    }
    return number;
}

double numberOf(const Json& object, const char* key, double lowest = 0, double highest = largestBenchNumber) {
    return inRange(fieldOf(object, key, &Json::is_number, "a number"), key, lowest, highest);
}

BenchPhysics physicsFrom(const Json& json) {
    BenchPhysics physics{textOf(json, "judge"), numberOf(json, "force_error"), numberOf(json, "worst_atom_error"),
                         std::nullopt,          numberOf(json, "drift_limit"), numberOf(json, "ps")};
    if (json.contains("drift") && !json["drift"].is_null())
        physics.drift = numberOf(json, "drift", -largestBenchNumber);
    return physics;
}

BenchSystemResult systemFrom(const Json& json) {
    BenchSystemResult system{textOf(json, "name"), static_cast<std::int64_t>(numberOf(json, "atoms"))};
    if (json.contains("failure")) system.failure = textOf(json, "failure");
    if (!system.failure.empty()) return system;
    system.timeStep = numberOf(json, "time_step_ps");
    system.stepsPerRepeat = static_cast<std::int64_t>(numberOf(json, "steps_per_repeat"));
    for (const Json& rate : listOf(json, "ns_per_day")) {
        system.rates.push_back(inRange(rate, "ns_per_day", 1 / largestBenchNumber));
    }
    if (system.rates.empty()) throw Error("\"ns_per_day\" is empty");
    system.physics = physicsFrom(fieldOf(json, "physics", &Json::is_object, "an object"));
    for (const Json& kernel : listOf(json, "kernels")) {
        system.kernels.push_back(
            {textOf(kernel, "name"), numberOf(kernel, "calls_per_step"), numberOf(kernel, "us_per_step")});
    }
    return system;
}

BenchResult resultFrom(const Json& json) {
    if (textOf(json, "format") != benchFormat) throw Error(fmt::format("\"format\" should be \"{}\"", benchFormat));
    if (const double version = numberOf(json, "version"); version != benchVersion) {
        throw Error(fmt::format("it has version {}, and this wavemd reads version {}", version, benchVersion));
    }
    const Json& machine = fieldOf(json, "machine", &Json::is_object, "an object");
    const auto countOf = [&](const char* key) { return static_cast<int>(numberOf(machine, key, 0, 1e9)); };
    BenchResult result{.date = textOf(json, "date"),
                       .machine = {textOf(machine, "host"), textOf(machine, "backend"), textOf(machine, "device"),
                                   textOf(machine, "architecture"), textOf(machine, "driver"), textOf(machine, "build"),
                                   countOf("multiprocessors"), countOf("clock_mhz"), countOf("memory_clock_mhz")}};
    for (const Json& entry : listOf(json, "systems")) {
        BenchSystemResult system = systemFrom(entry);
        if (result.find(system.name) != nullptr) throw Error("two systems have the same name");
        result.systems.push_back(std::move(system));
    }
    return result;
}

}  // namespace

double BenchSystemResult::medianRate() const {
    std::vector<double> sorted = rates;
    std::ranges::sort(sorted);
    return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

double BenchSystemResult::lowestRate() const { return std::ranges::min(rates); }
double BenchSystemResult::highestRate() const { return std::ranges::max(rates); }
double BenchSystemResult::microsecondsPerStep() const { return 86400e6 * timeStep / (1000 * medianRate()); }

const BenchSystemResult* BenchResult::find(const std::string& name) const {
    const auto found = std::ranges::find(systems, name, &BenchSystemResult::name);
    return found == systems.end() ? nullptr : &*found;
}

std::string benchJson(const BenchResult& result) {
    const BenchMachine& machine = result.machine;
    Json json{{"format", benchFormat}, {"version", benchVersion}, {"date", result.date}};
    json["machine"] = {{"host", machine.host},
                       {"backend", machine.backend},
                       {"device", machine.device},
                       {"architecture", machine.architecture},
                       {"driver", machine.driver},
                       {"build", machine.build},
                       {"multiprocessors", machine.multiprocessors},
                       {"clock_mhz", machine.clockMHz},
                       {"memory_clock_mhz", machine.memoryClockMHz}};
    json["systems"] = Json::array();
    for (const BenchSystemResult& system : result.systems) json["systems"].push_back(systemJson(system));
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

BenchResult parseBenchJson(const std::string& text, const std::string& file) {
    // Deeper values would be copied recursively as their parents grow.
    const auto shallow = [](int depth, Json::parse_event_t, Json&) {
        constexpr int deepest = 32;
        if (depth > deepest) throw Error("it is nested too deeply");
        return true;
    };
    try {
        BenchResult result = resultFrom(Json::parse(text, shallow));
        result.label = file;
        return result;
    } catch (const Json::exception& error) {
        const std::string_view what = error.what();
        throw Error(fmt::format("{} is not valid JSON: {:.300}.", file, what.substr(what.find(' ') + 1)));
    } catch (const Error& error) {
        throw Error(fmt::format("{} is not a result of wavemd bench: {}.", file, error.what()));
    }
}

}  // namespace wavemd::bench
