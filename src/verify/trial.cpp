#include "verify/trial.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <omp.h>
#include "base/error.hpp"
#include "gpu/convoy/convoys.hpp"
#include "gpu/kernels.hpp"
#include "verify/repro.hpp"
#include "verify/snapshot.hpp"

namespace wavemd::verify {
namespace {

using gpu::DeviceKind;

constexpr std::size_t guardBytes = 1024;

struct TrialStopped : Error {
    TrialStopped(Failure why, const std::string& message) : Error(message), failure(why) {}
    Failure failure;
};

/// Makes each launch on its own, under its name, and looks at the guard zones of its buffers afterwards.
class Watcher final : public gpu::LaunchHook {
public:
    Watcher(gpu::Device& device, const Trial& trial, const Options& options, Progress& progress)
        : trial_(trial),
          options_(options),
          progress_(progress),
          host_(device.properties().waveSize == 64 ? DeviceKind::emulator64 : DeviceKind::emulator32),
          hostStream_(host_) {}

    void launch(gpu::Stream& stream, const gpu::Launch& launch) override {
        const int kernel = launch.kernel->index;
        const Build build = trial_.builds[kernel];
        if (build == Build::banned)
            throw TrialStopped(Failure::blocked, fmt::format("it needs {}", launch.kernel->name));
        progress_.reached[kernel] = true;
        ++progress_.launches;
        if (build == Build::host) {
            const Snapshot snapshot(stream, launch);
            snapshot.emulate(hostStream_);
            snapshot.writeBack(stream);
            return;
        }
        const bool recorded = kernel == trial_.recorded && records_++ < mostRecordedLaunches;
        if (recorded) recordBefore(options_.reproFolder, records_, stream, hostStream_, launch);
        progress_.running = kernel;
        launchOnDevice(stream, launch, build);
        checkGuards(stream, launch);
        progress_.running = -1;
        if (recorded) recordAfter(options_.reproFolder, records_, stream, launch);
    }

private:
    void launchOnDevice(gpu::Stream& stream, gpu::Launch launch, Build build) const {
        const auto plant = std::ranges::find(options_.plants, launch.kernel, &Plant::kernel);
        launch.safeBuild = build == Build::safe;
        if (const gpu::Kernel* mutant = gpu::mutantOf(*launch.kernel); mutant != nullptr && !launch.safeBuild) {
            launch.kernel = mutant;
        }
        if (plant == options_.plants.end() || launch.safeBuild) return stream.queue().launch(launch);
        plant->launch(stream, launch, 1 + timeoutFor(options_, stream.device().properties()));
    }

    void checkGuards(gpu::Stream& stream, const gpu::Launch& launch) {
        const std::vector<Operand> operands = operandsOf(stream.device().runtime(), launch);
        const std::size_t bytes = 2 * guardBytes * operands.size();
        if (zones_.span().size() < bytes) zones_ = {stream.device(), 2 * bytes};
        const std::span<unsigned char> zones = zones_.span().first(bytes);
        unsigned char* to = zones.data();
        for (const Operand& operand : operands) {
            for (const std::byte* zone : {operand.address - guardBytes, operand.address + operand.bytes}) {
                stream.queue().copy(gpu::detail::Direction::toHost, zone, std::exchange(to, to + guardBytes),
                                    guardBytes);
            }
        }
        stream.synchronize();
        const auto damaged = std::ranges::find_if(zones, [](unsigned char b) { return b != gpu::Runtime::guardValue; });
        if (damaged == zones.end()) return;
        const std::size_t at = damaged - zones.begin();
        throw TrialStopped(Failure::overrun,
                           fmt::format("it wrote {} a buffer of {} bytes",
                                       at / guardBytes % 2 == 0 ? "before the start of" : "past the end of",
                                       operands[at / (2 * guardBytes)].bytes));
    }

    const Trial& trial_;
    const Options& options_;
    Progress& progress_;
    gpu::Device host_;
    gpu::Stream hostStream_;
    gpu::PinnedBuffer<unsigned char> zones_;
    int records_ = 0;
};

std::unique_ptr<gpu::Device> openGuarded(DeviceKind kind, const gpu::DeviceOptions& options) {
    auto device = std::make_unique<gpu::Device>(kind, options);
    device->runtime().guardBytes = guardBytes;
    return device;
}

std::unique_ptr<gpu::Device> openBackend(const Options& options) {
    const gpu::DeviceOptions chosen{.index = options.gpuIndex, .threads = std::max(options.threads, 1)};
    if (options.threads > 0) omp_set_num_threads(options.threads);
    for (const DeviceKind kind : {DeviceKind::gpu, DeviceKind::emulator64, DeviceKind::emulator32, DeviceKind::cpu}) {
        if (options.backend == gpu::backendName(kind)) return openGuarded(kind, chosen);
    }
    if (options.backend != "auto") throw Error("The " + options.backend + " back end has no kernels to verify.");
    // A GPU that is there but cannot be used is a finding, so only a node without one falls back.
    return openGuarded(gpu::gpuCount() > 0 ? DeviceKind::gpu : DeviceKind::cpu, chosen);
}

Results withoutTolerance(Results results) {
    for (Quantity& quantity : results) quantity.tolerance = 0;
    return results;
}

/// With the launches of a batch.
Results runInConvoy(gpu::Device& device, const Check& check) {
    device.runtime().tuning.shapes = {};
    gpu::Convoys convoys(&device, 1, gpu::Convoys::Purpose::check);
    Results results;
    convoys.runAlone(0, [&] { results = check.run(device); });
    return results;
}

Outcome judged(Failure failure, const Deviation& worst) {
    if (worst.shareOfTolerance() <= 1) return {.worst = worst};
    return {failure, worst.describe(), worst};
}

}  // namespace

double timeoutFor(const Options& options, const gpu::DeviceProperties& device) {
    return options.timeout > 0 ? options.timeout : device.kind == DeviceKind::gpu ? 4 : 30;
}

TrialRunner::TrialRunner(const std::vector<Check>& checks, const Options& options, Progress& progress)
    : checks_(checks), options_(options), progress_(progress), device_(openBackend(options)), expected_(checks.size()) {
    if (const DeviceKind kind = device().kind; kind == DeviceKind::emulator64 || kind == DeviceKind::emulator32) {
        shuffled_ = openGuarded(kind, {.shuffleSeed = 1});
    }
}

// A watcher holds memory of its device, and so has to go first.
TrialRunner::~TrialRunner() {
    device_->runtime().hook = nullptr;
    if (shuffled_) shuffled_->runtime().hook = nullptr;
}

Results TrialRunner::runOnce(gpu::Device& device, const Trial& trial, Manner manner) {
    gpu::Runtime& runtime = device.runtime();
    runtime.tuning.shapes = {};
    runtime.roundsAlikeInBatches = manner == Manner::asUnderReprod;
    runtime.usesSafeBuild.clear();
    for (const Build build : trial.builds) runtime.usesSafeBuild.push_back(build == Build::safe);
    runtime.hook = manner == Manner::watched ? std::make_unique<Watcher>(device, trial, options_, progress_) : nullptr;
    return checks_[trial.check].run(device);
}

/// While a GPU runs one check, a second thread computes what the next one should find. Only one reference runs at a
/// time.
const Results& TrialRunner::expectedOf(std::size_t check) {
    const auto start = [&](std::size_t index, std::launch when) {
        if (index < checks_.size() && !expected_[index].valid())
            expected_[index] = std::async(when, checks_[index].expected, device());
    };
    for (const std::shared_future<Results>& begun : expected_) {
        if (begun.valid()) begun.wait();
    }
    start(check, std::launch::deferred);
    const Results& expected = expected_[check].get();
    if (device().kind == DeviceKind::gpu && options_.only.empty()) start(check + 1, std::launch::async);
    return expected;
}

/// A member of a batch must have the bits of a single run under -reprod.
Outcome TrialRunner::runInBatch(const Trial& trial, const Results& single) {
    const Check& check = checks_[trial.check];
    const Results member = runInConvoy(*device_, check);
    Outcome outcome = judged(Failure::wrong, worstDeviation(member, expected_[trial.check].get()));
    if (!outcome.passed() || !check.repeatsExactly) return outcome;
    const bool hasOneEntryPoint = device_->runtime().takesPartsFromMemory;
    const Results alike = hasOneEntryPoint ? single : runOnce(*device_, trial, Manner::asUnderReprod);
    return judged(Failure::unrepeatable, worstDeviation(member, withoutTolerance(alike)));
}

Outcome TrialRunner::run(const Trial& trial) {
    const Check& check = checks_[trial.check];
    const Results& expected = expectedOf(trial.check);
    // On a GPU the repeat runs as a simulation does, with streams side by side and no waits.
    const bool repeatsFreely = device().kind == DeviceKind::gpu && options_.plants.empty() &&
                               std::ranges::all_of(trial.builds, [](Build build) { return build <= Build::safe; });
    try {
        const Results first = runOnce(*device_, trial, Manner::watched);
        const Outcome outcome = judged(Failure::wrong, worstDeviation(first, expected));
        if (!outcome.passed() || trial.recorded >= 0) return outcome;
        const Results second =
            runOnce(shuffled_ ? *shuffled_ : *device_, trial, repeatsFreely ? Manner::free : Manner::watched);
        const Outcome repeat = judged(
            Failure::unrepeatable, worstDeviation(second, check.repeatsExactly ? withoutTolerance(first) : expected));
        if (!repeat.passed() || !repeatsFreely) return repeat.passed() ? outcome : repeat;
        const Outcome inBatch = runInBatch(trial, first);
        return inBatch.passed() ? outcome : inBatch;
    } catch (const gpu::OutOfMemory&) {
        throw;
    } catch (const TrialStopped& stop) {
        return {stop.failure, stop.what()};
    } catch (const std::exception& error) {
        return {progress_.running >= 0 ? Failure::fault : Failure::wrong, error.what()};
    }
}

}  // namespace wavemd::verify
