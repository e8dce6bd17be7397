#include "bench/result.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include <cmath>
#include <map>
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
    const auto ifKnown = [](double value) { return value > 0 && std::isfinite(value) ? Json(value) : Json(); };
    json["measured"] = {{"clock_mhz", ifKnown(system.readings.clockMHz)},
                        {"celsius", ifKnown(system.readings.celsius)},
                        {"watts", ifKnown(system.readings.watts)},
                        {"ns_per_kwh", ifKnown(system.nanosecondsPerKilowattHour())}};
    if (system.sagPercent) json["sag_percent"] = *system.sagPercent;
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

bool has(const Json& object, const char* key) { return object.contains(key) && !object[key].is_null(); }

BenchPhysics physicsFrom(const Json& json) {
    BenchPhysics physics{textOf(json, "judge"), numberOf(json, "force_error"), numberOf(json, "worst_atom_error"),
                         std::nullopt,          numberOf(json, "drift_limit"), numberOf(json, "ps")};
    if (has(json, "drift")) physics.drift = numberOf(json, "drift", -largestBenchNumber);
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
    if (has(json, "measured")) {
        const auto reading = [&](const char* key) {
            return has(json["measured"], key) ? numberOf(json["measured"], key) : 0;
        };
        system.readings = {reading("clock_mhz"), reading("celsius"), reading("watts")};
    }
    if (has(json, "sag_percent")) system.sagPercent = numberOf(json, "sag_percent", -largestBenchNumber);
    for (const Json& kernel : listOf(json, "kernels")) {
        system.kernels.push_back(
            {textOf(kernel, "name"), numberOf(kernel, "calls_per_step"), numberOf(kernel, "us_per_step")});
    }
    return system;
}

void requireVersion(const Json& json) {
    if (const double version = numberOf(json, "version"); version != benchVersion) {
        throw Error(fmt::format("it has version {}, and this wavemd reads version {}", version, benchVersion));
    }
}

BenchResult resultFrom(const Json& json) {
    if (textOf(json, "format") != benchFormat) throw Error(fmt::format("\"format\" should be \"{}\"", benchFormat));
    requireVersion(json);
    const Json& machine = fieldOf(json, "machine", &Json::is_object, "an object");
    const auto countOf = [&](const char* key) { return static_cast<int>(numberOf(machine, key, 0, 1e9)); };
    BenchResult result{.date = textOf(json, "date"),
                       .machine = {textOf(machine, "host"), textOf(machine, "backend"), textOf(machine, "device"),
                                   textOf(machine, "architecture"), textOf(machine, "driver"), textOf(machine, "build"),
                                   countOf("multiprocessors"), countOf("clock_mhz"), countOf("memory_clock_mhz")}};
    if (has(machine, "bus_id")) result.machine.busId = textOf(machine, "bus_id");
    if (has(machine, "ranks")) result.machine.ranks = countOf("ranks");
    for (const Json& entry : listOf(json, "systems")) {
        BenchSystemResult system = systemFrom(entry);
        if (result.find(system.name) != nullptr) throw Error("two systems have the same name");
        result.systems.push_back(std::move(system));
    }
    return result;
}

/// The kernels and the physics stay those of the kind's first device.
void addToKind(const BenchResult& own, const std::string& device, BenchResult& kind) {
    for (const BenchSystemResult& system : own.systems) {
        if (!system.failure.empty()) continue;
        auto sum = std::ranges::find(kind.systems, system.name, &BenchSystemResult::name);
        if (sum == kind.systems.end()) {
            sum = kind.systems.insert(sum, system);
            sum->rates.clear();
        }
        sum->rates.push_back(system.medianRate());
        sum->devices.push_back(device);
    }
}

std::vector<BenchResult> kindsFrom(const Json& json) {
    requireVersion(json);
    if (textOf(json, "command") != "bench") throw Error("it is one of wavemd verify");
    std::vector<BenchResult> kinds;
    std::vector<std::string> flagged;
    std::map<std::string, int> counts;
    for (const Json& device : listOf(json, "devices")) {
        const std::string name =
            fmt::format("{}:{} (rank {})", textOf(device, "host"), numberOf(device, "gpu"), numberOf(device, "rank"));
        if (textOf(device, "health") != "right")
            flagged.push_back(fmt::format("{} is {}", name, textOf(device, "health")));
        if (!has(device, "report")) continue;
        const BenchResult own = resultFrom(device["report"]);
        auto kind = std::ranges::find(kinds, textOf(device, "kind"), &BenchResult::label);
        if (kind == kinds.end()) kind = kinds.insert(kind, {textOf(device, "kind"), own.date, own.machine});
        addToKind(own, name, *kind);
        kind->machine.host = fmt::format("{} devices of a cluster", ++counts[kind->label]);
        kind->machine.busId.clear();
    }
    if (kinds.empty()) throw Error("none of its devices has a report");
    kinds[0].flagged = flagged;
    return kinds;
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
                       {"memory_clock_mhz", machine.memoryClockMHz},
                       {"bus_id", machine.busId},
                       {"ranks", machine.ranks}};
    json["systems"] = Json::array();
    for (const BenchSystemResult& system : result.systems) json["systems"].push_back(systemJson(system));
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::vector<BenchResult> parseBenchResults(const std::string& text, const std::string& file) {
    // Deeper values would be copied recursively as their parents grow.
    const auto shallow = [](int depth, Json::parse_event_t, Json&) {
        constexpr int deepest = 32;
        if (depth > deepest) throw Error("it is nested too deeply");
        return true;
    };
    try {
        const Json json = Json::parse(text, shallow);
        std::vector<BenchResult> results =
            textOf(json, "format") == "wavemd-cluster" ? kindsFrom(json) : std::vector{resultFrom(json)};
        for (BenchResult& result : results) result.label = results.size() == 1 ? file : file + ": " + result.label;
        return results;
    } catch (const Json::exception& error) {
        const std::string_view what = error.what();
        throw Error(fmt::format("{} is not valid JSON: {:.300}.", file, what.substr(what.find(' ') + 1)));
    } catch (const Error& error) {
        throw Error(fmt::format("{} is not a result of wavemd bench: {}.", file, error.what()));
    }
}

}  // namespace wavemd::bench
