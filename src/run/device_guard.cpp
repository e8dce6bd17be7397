#include "run/device_guard.hpp"

#include <fmt/core.h>

#include "base/parcel.hpp"
#include "gpu/abilities.hpp"
#include "io/digest.hpp"
#include "md/domain/crew.hpp"
#include "md/model/interaction_table.hpp"
#include "md/model/potential_settings.hpp"
#include "verify/guard.hpp"
#include "verify/verdicts.hpp"

namespace wavemd::run {
namespace {

/// The kernels that run, and what steers their branches: the atoms, the number of each kind of term, and the settings.
std::string setUpOf(const md::System& system, const std::set<std::string>& kernels) {
    md::Settings settings = md::withoutEnsemble(system.settings);
    settings.output = {};
    settings.firstStep = settings.steps = 0;
    settings.barostat.restraintCentres.clear();
    const md::Topology& topology = system.topology;
    std::string parcel = pack(settings, topology.charges, topology.ljTypes, topology.ljTable, topology.perturbedAtoms,
                              topology.energyGroups.numbers, hasShear(system.start.box));
    for (const md::InteractionRow& row : md::interactionTable) parcel += pack(topology.interactions[row.kind].size());
    for (const std::string& kernel : kernels) parcel += pack(kernel);
    return io::digestOf(parcel);
}

}  // namespace

md::Summation summationOf(const Options& options, const gpu::Device* device) {
    const bool prefersIntegers = device != nullptr && !gpu::addsFloatsAtomically(device->properties());
    return options.reproducible || prefersIntegers ? md::Summation::fixedPoint : md::Summation::floatAtomics;
}

DeviceGuard::DeviceGuard(const Options& options, const Backend& backend, const LogSink& tell)
    : options_(options),
      device_(options.guard.value_or(backend.name == "gpu") ? backend.device.get() : nullptr),
      crew_(backend.crew) {
    if (!backend.device) return;
    try {
        for (const std::string& line : verify::applyVerdict(*backend.device)) verdictText_ += line + '\n';
    } catch (const Error& error) {
        if (options.guard.value_or(true)) throw;
        verdictText_ = fmt::format("Overruled by -noverify: {}\n", error.what());
    }
    tell(verdictText_);
}

std::string DeviceGuard::compare(const md::System& system, std::span<const Float3> x, const Tensor& box) const {
    if (device_ == nullptr) return {};
    constexpr std::size_t mostAtomsOfASplitSystem = 500'000;  // any GPU has room for so many
    const verify::GuardOptions choices{.summation = summationOf(options_, device_),
                                       .mostAtoms = crew_ != nullptr ? mostAtomsOfASplitSystem : SIZE_MAX};
    return verify::guardForces(*device_, system, x, box, choices) + '\n';
}

std::string DeviceGuard::checkStart(const Job& job) {
    if (device_ == nullptr) return verdictText_;
    const md::System& system = job.input.system;
    const md::Configuration& start = job.restart ? job.restart->state.configuration : system.start;
    if (options_.directories.size() < 2 || crew_ != nullptr) return verdictText_ + compare(system, start.x, start.box);

    const std::string setUp =
        setUpOf(system, verify::forceKernels(*device_, system, start.x, start.box, summationOf(options_, device_)));
    if (const auto earlier = passed_.find(setUp); earlier != passed_.end()) return verdictText_ + earlier->second;
    const std::string text = compare(system, start.x, start.box);
    passed_[setUp] = fmt::format("Checked for the like set-up in {}: {}", job.files.directory, text);
    return verdictText_ + text;
}

std::string DeviceGuard::check(const Job& job, std::int64_t step, std::span<const Float3> x, const Tensor& box) const {
    try {
        std::string text = compare(job.input.system, x, box);
        if (crew_ != nullptr) text += crew_->assign(pack(std::vector(x.begin(), x.end()), box));
        return text.empty() ? text : fmt::format("Step {}: {}\n", step, text);
    } catch (const Error& error) {
        throw Error(fmt::format("At step {}: {}", step, error.what()));
    }
}

}  // namespace wavemd::run
