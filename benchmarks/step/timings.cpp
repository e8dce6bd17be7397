#include <fmt/core.h>

#include <functional>

#include "base/stopwatch.hpp"
#include "gpu/runtime.hpp"
#include "md/forces/bonded/bonded_forces.hpp"
#include "md/forces/pairs/nonbonded.hpp"
#include "md/forces/pme/mesh.hpp"
#include "md/step/simulation.hpp"
#include "step/measurements.hpp"

namespace wavemd::benchmarks {
namespace {

/// Repeats the work for a twentieth of a second or more.
double microsecondsOf(gpu::Stream& stream, const std::function<void()>& work) {
    work();
    stream.synchronize();
    for (int repeats = 1;; repeats *= 4) {
        const Stopwatch clock;
        for (int repeat = 0; repeat < repeats; ++repeat) work();
        stream.synchronize();
        if (clock.wallSeconds() > 0.05) return 1e6 * clock.wallSeconds() / repeats;
    }
}

}  // namespace

void timeStages(gpu::Device& device, const md::System& system) {
    gpu::Stream stream(device);
    const md::Atoms atoms(stream, system, md::Summation::floatAtomics);
    const auto report = [&](const char* stage, const std::function<void()>& work) {
        fmt::print("{} {:.1f}  ", stage, microsecondsOf(stream, work));
    };

    md::Nonbonded nonbonded(stream, system, atoms.view(), {});
    report("sort", [&] { nonbonded.sort(stream); });
    report("search", [&] {
        nonbonded.startSearch(stream);
        nonbonded.finishSearch(stream);
    });
    report("pairs", [&] { nonbonded.addForces(stream, {}); });
    report("pairs+virial", [&] { nonbonded.addForces(stream, {.totals = true, .virialAlone = true}); });
    report("pairs+totals", [&] { nonbonded.addForces(stream, {.totals = true}); });

    md::BondedForces bonded(stream, system, atoms);
    bonded.onNewSlots(stream);
    report("bonded", [&] { bonded.addForces(stream, false); });

    if (system.settings.coulomb.kind == md::CoulombKind::pme) {
        md::Mesh mesh(stream, system, atoms.view(), md::meshSources(system).front());
        mesh.onNewSlots(stream);
        report("spread", [&] { mesh.spread(stream); });
        report("FFT+gather", [&] { mesh.convolveAndGather(stream, false); });
    }

    double entries = 0;
    for (const md::InnerCounts& counts : gpu::toHost(stream, nonbonded.list().innerCounts)) entries += counts.end;
    fmt::print("(us); {:.3g} pairs in the list\n", entries * md::clusterSize);
}

void timeSteps(gpu::Device& device, const md::System& system) {
    const auto simulation = md::makeDeviceSimulation(device, system, {});
    const auto advance = [&](int steps) {
        for (int step = 0; step < steps; ++step) simulation->advance({});
        simulation->finish();
    };
    const int atoms = system.topology.atomCount();
    const int steps = simulation->searchInterval() * (1 + 2'000'000 / atoms);
    advance(simulation->searchInterval());
    const Stopwatch clock;
    advance(steps);
    const double seconds = clock.wallSeconds() / steps;

    fmt::print("{} atoms: {:.1f} us a step, {:.3f} ns and {} bytes an atom\n", atoms, 1e6 * seconds,
               1e9 * seconds / atoms, device.runtime().bytesInUse() / atoms);
}

}  // namespace wavemd::benchmarks
