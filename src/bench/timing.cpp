#include "bench/timing.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "base/error.hpp"
#include "base/stopwatch.hpp"
#include "bench/physics.hpp"
#include "gpu/kernels.hpp"
#include "io/log.hpp"
#include "md/model/conservation.hpp"
#include "modules/assembly.hpp"
#include "run/device_guard.hpp"
#include "run/schedule.hpp"

namespace wavemd::bench {
namespace {

/// A simulation that steps as mdrun's does, and writes no files.
class BenchRun {
public:
    BenchRun(const io::RunInput& input, gpu::Device* device, const md::ForceOptions& forces = {})
        : system_(&input.system),
          assembly_(device, input, {.summation = run::summationOf({}, device), .forces = forces}) {}

    md::Simulation& simulation() const { return assembly_.simulation(); }
    modules::ModuleList& modules() { return assembly_.modules(); }

    /// The steps that are left before the next search.
    std::int64_t stepsToSearch() const {
        return simulation().searchInterval() - simulation().step() % simulation().searchInterval();
    }

    /// Takes steps, with energies as often as the input asks, and gives their wall time in seconds.
    double run(std::int64_t steps) {
        const int interval = system_->settings.output.energySampleInterval;
        const Stopwatch watch;
        for (std::int64_t k = 0; k < steps; ++k) {
            const bool energies = run::fallsOn(simulation().step(), interval);
            simulation().advance({.energies = energies});
            if (energies) discardOutput();
        }
        simulation().finish();
        discardOutput();
        return watch.wallSeconds();
    }

    md::StepReport report(const md::StepRequest& request) {
        simulation().advance(request);
        simulation().finish();
        return simulation().takeReport().value();  // NOLINT(bugprone-unchecked-optional-access): finish() waited for it
    }

    /// Whether nothing outside the thermostat and the barostat does work on the system.
    bool conservesEnergy() const {
        return md::conservesEnergy(system_->settings) &&
               std::ranges::none_of(assembly_.modules(), &modules::Module::doesWork);
    }

    /// The root of the summed squares of the changes in ln V from one sample to the next, since the last call.
    double takeVolumeWalk(const Tensor& box) {
        noteVolume(box);
        return std::sqrt(std::exchange(squaredVolumeSteps_, 0));
    }

private:
    void noteVolume(const Tensor& box) {
        const double volume = determinant(box);
        squaredVolumeSteps_ += std::pow(std::log(volume / std::exchange(volume_, volume)), 2);
    }

    void discardOutput() {
        while (const std::optional<md::StepReport> taken = simulation().takeReport()) noteVolume(taken->box);
        modules().takeRecords();
    }

    const md::System* system_;
    double volume_ = determinant(system_->start.box);
    double squaredVolumeSteps_ = 0;
    modules::Assembly assembly_;
};

/// Runs for about `seconds`, in batches that double, and gives the whole searches' worth of steps that fit in as long.
std::int64_t warmUp(BenchRun& run, double seconds) {
    const Stopwatch watch;
    double perStep = 0;
    for (std::int64_t searches = 0; searches == 0 || 2 * watch.wallSeconds() < seconds; searches = 2 * searches + 1) {
        const std::int64_t steps = run.stepsToSearch() + searches * run.simulation().searchInterval();
        perStep = run.run(steps) / static_cast<double>(steps);
    }
    const int interval = run.simulation().searchInterval();
    return std::max<std::int64_t>(std::llround(seconds / perStep / interval), 1) * interval;
}

/// The reference judges what it can in a few seconds. Beyond that, the CPU's own kernels judge a GPU's.
std::unique_ptr<gpu::Device> openJudge(const io::RunInput& input, const gpu::Device* timed, int threads) {
    constexpr int mostAtomsForTheReference = 50000;
    if (timed == nullptr || timed->properties().kind == gpu::DeviceKind::cpu ||
        input.system.topology.atomCount() <= mostAtomsForTheReference) {
        return nullptr;
    }
    return std::make_unique<gpu::Device>(gpu::DeviceKind::cpu, gpu::DeviceOptions{.threads = threads});
}

/// Takes the last step before a search, when the pair list is at its oldest, and has its forces computed again.
void checkForces(BenchRun& run, const io::RunInput& input, gpu::Device* judge, BenchPhysics& physics) {
    run.run(run.stepsToSearch() - 1);
    const md::RunState state = run.modules().empty() ? md::RunState{} : run.simulation().currentState();
    const md::StepReport got = run.report({.positions = true, .forces = true});

    BenchRun again(input, judge, {.everyStepSearches = true});
    again.modules().adopt(run.modules().exchangeStates(state));
    physics.judge = judge != nullptr ? "cpu" : "reference";
    compareForces(got.f, again.simulation().evaluate(got.step, got.x, got.box).f, physics);
}

std::vector<BenchKernel> timeKernels(BenchRun& run, gpu::Device& device, std::int64_t stepsPerRepeat) {
    constexpr int mostSearches = 10;
    const std::int64_t steps = std::min<std::int64_t>(stepsPerRepeat, mostSearches * run.simulation().searchInterval());
    gpu::startKernelTiming(device);
    run.run(steps);
    std::vector<BenchKernel> kernels;
    const double perStep = 1 / static_cast<double>(steps);
    for (const gpu::KernelTime& time : gpu::kernelTimes(device)) {
        kernels.push_back({time.name, static_cast<double>(time.calls) * perStep, 1e6 * time.seconds * perStep});
    }
    return kernels;
}

void timeAndCheck(const io::RunInput& input, gpu::Device* device, const BenchTiming& timing,
                  BenchSystemResult& result) {
    const md::Settings& settings = input.system.settings;
    BenchRun run(input, device);
    result.timeStep = settings.timeStep;
    result.stepsPerRepeat = warmUp(run, timing.seconds / (timing.repeats + 1));

    const md::StepReport first = run.report({.energies = true});
    run.takeVolumeWalk(first.box);
    for (int repeat = 0; repeat < timing.repeats; ++repeat) {
        const io::Timing taken{.wallSeconds = run.run(result.stepsPerRepeat),
                               .steps = result.stepsPerRepeat,
                               .timeStep = settings.timeStep};
        result.rates.push_back(taken.nanosecondsPerDay());
    }
    checkForces(run, input, openJudge(input, device, timing.threads).get(), result.physics);
    const md::StepReport last = run.report({.energies = true});
    result.physics.picoseconds = static_cast<double>(last.step - first.step) * settings.timeStep;
    if (run.conservesEnergy() && first.energies && last.energies) {
        compareEnergies(*first.energies, *last.energies, settings, input.system.topology.atomCount(),
                        run.takeVolumeWalk(last.box), result.physics);
    }
    if (const std::string failure = physicsFailure(result.physics); !failure.empty()) throw Error(failure);
    if (device != nullptr) result.kernels = timeKernels(run, *device, result.stepsPerRepeat);
}

}  // namespace

BenchSystemResult benchSystem(const std::string& name, const io::RunInput& input, gpu::Device* device,
                              const BenchTiming& timing) {
    BenchSystemResult result{name, input.system.topology.atomCount()};
    try {
        timeAndCheck(input, device, timing, result);
    } catch (const Error& error) {
        return {name, result.atoms, error.what()};
    }
    return result;
}

}  // namespace wavemd::bench
