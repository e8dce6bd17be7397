#include "run/device_guard.hpp"

#include <fmt/core.h>

#include "comm/parcel.hpp"
#include "io/digest.hpp"
#include "verify/guard.hpp"
#include "verify/verdicts.hpp"

namespace wavemd::run {
namespace {

/// What selects the force kernels and their shapes.
std::string setUpOf(const md::System& system) {
    const md::Settings& settings = system.settings;
    const md::Topology& topology = system.topology;
    const Tensor& box = system.start.box;
    std::string parcel;
    comm::pack(parcel, topology.charges, topology.ljTypes, topology.ljTable, topology.energyGroups.numbers);
    for (int kind = 0; kind < md::interactionKindCount; ++kind) {
        comm::pack(parcel, topology.interactions[static_cast<md::InteractionKind>(kind)].size());
    }
    comm::pack(parcel, settings.coulomb.kind, settings.coulomb.cutOff, settings.vdw.kind, settings.vdw.modifier,
               settings.vdw.cutOff, settings.pme.grid, settings.pme.order, settings.pme.slabCorrection,
               settings.periodicAxes, settings.walls.sides.size(), settings.electricField, hasShear(box));
    return io::digestOf(parcel);
}

}  // namespace

md::Summation summationOf(const Options& options) {
    return options.reproducible ? md::Summation::fixedPoint : md::Summation::floatAtomics;
}

DeviceGuard::DeviceGuard(const Options& options, const Backend& backend, const LogSink& tell)
    : options_(options), device_(options.guard.value_or(backend.name == "gpu") ? backend.device.get() : nullptr) {
    if (!backend.device) return;
    try {
        for (const std::string& line : verify::applyVerdict(*backend.device)) verdictText_ += line + '\n';
    } catch (const Error& error) {
        if (options.guard.value_or(true)) throw;
        verdictText_ = fmt::format("Overruled by -noverify: {}\n", error.what());
    }
    tell(verdictText_);
}

std::string DeviceGuard::compare(const Job& job, std::span<const Float3> x, const Tensor& box) const {
    if (device_ == nullptr) return {};
    return verify::guardForces(*device_, job.input.system, x, box, {.summation = summationOf(options_)}) + '\n';
}

std::string DeviceGuard::checkStart(const Job& job) {
    if (device_ == nullptr) return verdictText_;
    const std::string setUp = setUpOf(job.input.system);
    if (const auto earlier = passed_.find(setUp); earlier != passed_.end()) return verdictText_ + earlier->second;
    const md::Configuration& start = job.restart ? job.restart->state.configuration : job.input.system.start;
    const std::string text = compare(job, start.x, start.box);
    passed_[setUp] = fmt::format("Checked for the like set-up in {}: {}", job.files.directory, text);
    return verdictText_ + text;
}

std::string DeviceGuard::check(const Job& job, std::int64_t step, std::span<const Float3> x, const Tensor& box) const {
    try {
        const std::string text = compare(job, x, box);
        return text.empty() ? text : fmt::format("Step {}: {}\n", step, text);
    } catch (const Error& error) {
        throw Error(fmt::format("At step {}: {}", step, error.what()));
    }
}

}  // namespace wavemd::run
