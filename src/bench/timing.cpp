#include "bench/timing.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include <fmt/core.h>
#include "base/error.hpp"
#include "base/parcel.hpp"
#include "base/stopwatch.hpp"
#include "bench/bench_run.hpp"
#include "bench/physics.hpp"
#include "bench/sensors.hpp"
#include "gpu/kernels.hpp"
#include "gpu/runtime.hpp"
#include "io/log.hpp"
#include "md/domain/crew.hpp"
#include "md/model/conservation.hpp"
#include "modules/assembly.hpp"
#include "run/device_guard.hpp"
#include "run/schedule.hpp"

namespace wavemd::bench {
namespace {

/// The reference judges what it can in a few seconds. Beyond that, the CPU's own kernels judge a GPU's, or those of
/// several ranks.
std::unique_ptr<gpu::Device> openJudge(const io::RunInput& input, const gpu::Device* timed, const BenchTiming& timing) {
    constexpr int mostAtomsForTheReference = 50000;
    if (timed == nullptr || (timed->properties().kind == gpu::DeviceKind::cpu && timing.crew == nullptr) ||
        input.system.topology.atomCount() <= mostAtomsForTheReference) {
        return nullptr;
    }
    return std::make_unique<gpu::Device>(gpu::DeviceKind::cpu, gpu::DeviceOptions{.threads = timing.threads});
}

/// Takes the last step before a search, when the pair list is at its oldest, and has its forces computed again.
void checkForces(BenchRun& run, const io::RunInput& input, gpu::Device* judge, BenchPhysics& physics) {
    run.run(run.stepsToSearch() - 1);
    const md::RunState state = run.modules().empty() ? md::RunState{} : run.simulation().currentState();
    const md::StepReport got = run.report({.positions = true, .forces = true});

    BenchRun again(input, judge, {.forces = {.everyStepSearches = true}});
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

Sensors sensorsIn(gpu::Device* device) {
    return device != nullptr && device->properties().kind == gpu::DeviceKind::gpu ? sensorsOf(device->runtime().busId)
                                                                                  : Sensors{};
}

void timeRepeat(BenchRun& run, int members, BenchSystemResult& result) {
    const io::Timing taken{
        .wallSeconds = run.run(result.stepsPerRepeat), .steps = result.stepsPerRepeat, .timeStep = result.timeStep};
    result.rates.push_back(members * taken.nanosecondsPerDay());
}

/// Each round is the same run from its start, so it must end with the same bits.
void soak(const io::RunInput& input, gpu::Device* device, const BenchTiming& timing, BenchSystemResult& result) {
    constexpr int fewestRounds = 3;
    const modules::AssemblyOptions repeatable{.summation = md::Summation::fixedPoint, .crew = timing.crew};
    const Stopwatch watch;
    SensorWatch sensors(sensorsIn(device));
    result.rates.clear();
    std::string firstEnd;
    for (int round = 0; round < fewestRounds || watch.wallSeconds() < timing.soakSeconds; ++round) {
        BenchRun run(input, device, repeatable, timing.members);
        timeRepeat(run, timing.members, result);
        const md::StepReport last = run.report({.positions = true, .velocities = true});
        const std::string end = pack(last.x, last.v);
        if (round == 0) firstEnd = end;
        if (end != firstEnd) {
            throw Error(fmt::format(
                "The bits of a -reprod run changed in round {}, after {:.0f} s. The device does not compute reliably.",
                round + 1, watch.wallSeconds()));
        }
    }
    result.readings = sensors.summary();
    result.sagPercent = sagPercentOf(result.rates);
}

void timeAndCheck(const io::RunInput& input, gpu::Device* device, const BenchTiming& timing,
                  BenchSystemResult& result) {
    const md::Settings& settings = input.system.settings;
    BenchRun run(input, device, {.summation = run::summationOf({}, device), .crew = timing.crew}, timing.members);
    result.timeStep = settings.timeStep;
    result.stepsPerRepeat = warmUp(run, timing.seconds / (timing.repeats + 1));

    const md::StepReport first = run.report({.energies = true});
    run.takeVolumeWalk(first.box);
    {
        SensorWatch sensors(sensorsIn(device));
        for (int repeat = 0; repeat < timing.repeats; ++repeat) timeRepeat(run, timing.members, result);
        result.readings = sensors.summary();
    }
    constexpr int mostAtomsForOneJudge = 12'000'000;
    if (timing.crew == nullptr || input.system.topology.atomCount() <= mostAtomsForOneJudge) {
        checkForces(run, input, openJudge(input, device, timing).get(), result.physics);
    } else {
        run.run(run.stepsToSearch());  // as at the first sample; just after a coupling, the conserved energy is off
    }
    const md::StepReport last = run.report({.energies = true});
    result.physics.picoseconds = static_cast<double>(last.step - first.step) * settings.timeStep;
    if (run.conservesEnergy() && first.energies && last.energies) {
        compareEnergies(*first.energies, *last.energies, settings, input.system.topology.atomCount(),
                        run.takeVolumeWalk(last.box), result.physics);
    }
    if (const std::string failure = physicsFailure(result.physics); !failure.empty()) throw Error(failure);
    if (device != nullptr && timing.soakSeconds == 0) result.kernels = timeKernels(run, *device, result.stepsPerRepeat);
}

}  // namespace

double sagPercentOf(const std::vector<double>& rates) {
    const std::ptrdiff_t third = std::ssize(rates) / 3;
    const BenchSystemResult first{.rates = {rates.begin(), rates.begin() + third}};
    const BenchSystemResult last{.rates = {rates.end() - third, rates.end()}};
    return 100 * (1 - last.medianRate() / first.medianRate());
}

BenchSystemResult benchSystem(const std::string& name, const io::RunInput& input, gpu::Device* device,
                              const BenchTiming& timing) {
    BenchSystemResult result{name, input.system.topology.atomCount()};
    try {
        timeAndCheck(input, device, timing, result);
        if (timing.soakSeconds > 0) {
            result.stepsPerRepeat *= timing.repeats;
            soak(input, device, timing, result);
        }
    } catch (const Error& error) {
        if (timing.crew != nullptr && timing.crew->isBroken()) throw;
        return {name, result.atoms, error.what()};
    }
    return result;
}

}  // namespace wavemd::bench
