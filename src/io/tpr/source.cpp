#include "io/tpr/source.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace wavemd::io::tpr {

void Source::record(const std::string& name, const std::string& value) { input.parameters.push_back({name, value}); }
void Source::record(const std::string& name, double value) { record(name, fmt::format("{:g}", value)); }

void Source::refuse(const std::string& what) {
    if (std::ranges::find(input.unsupported, what) == input.unsupported.end()) input.unsupported.push_back(what);
}

int Source::integer(const std::string& name) {
    const int value = in.integer();
    record(name, std::to_string(value));
    return value;
}

std::int64_t Source::integer64(const std::string& name) {
    const std::int64_t value = in.integer64();
    record(name, std::to_string(value));
    return value;
}

int Source::natural(const std::string& name) {
    const int value = integer(name);
    in.require(value >= 0, name.c_str());
    return value;
}

double Source::finite(const std::string& name, double value) {
    in.require(std::isfinite(value), name.c_str());
    record(name, value);
    return value;
}

double Source::real(const std::string& name) { return finite(name, in.real()); }
double Source::float64(const std::string& name) { return finite(name, in.float64()); }

bool Source::boolean(const std::string& name) {
    const bool value = in.boolean();
    record(name, value ? "true" : "false");
    return value;
}

Double3 Source::vector(const std::string& name) {
    const Double3 value = in.vector();
    in.require(std::isfinite(norm2(value)), name.c_str());
    record(name, fmt::format("{:g} {:g} {:g}", value.x, value.y, value.z));
    return value;
}

Tensor Source::tensor(const std::string& name) {
    return {vector(name + "[0]"), vector(name + "[1]"), vector(name + "[2]")};
}

bool Source::unsupportedSwitch(const std::string& name) {
    const bool on = boolean(name);
    if (on) refuse(name + " = yes");
    return on;
}

}  // namespace wavemd::io::tpr
