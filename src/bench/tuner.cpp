#include "bench/tuner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "verify/tunings.hpp"

namespace wavemd::bench {

Tuned findTuning(const gpu::Tuning& start, const std::function<BenchSystemResult(const gpu::Tuning&)>& time,
                 const LogSink& tell) {
    const auto attempt = [&](const gpu::Tuning& tuning) {
        Tuned trial{tuning, time(tuning)};
        const BenchSystemResult& result = trial.result;
        tell(fmt::format("  {}: {}\n", verify::describe(tuning),
                         result.failure.empty() ? fmt::format("{:.1f} ns/day", result.medianRate()) : result.failure));
        return trial;
    };
    Tuned best = attempt(start);
    if (!best.result.failure.empty()) return best;

    const auto tryChange = [&](const auto& change) {
        constexpr double leastGain = 1.01;  // a smaller one may be noise
        gpu::Tuning tuning = best.tuning;
        change(tuning);
        Tuned trial = attempt(tuning);
        if (trial.result.failure.empty() && trial.result.medianRate() > leastGain * best.result.medianRate())
            best = std::move(trial);
    };
    const auto launches = [&](const char* kernel) {
        return std::ranges::count(best.result.kernels, kernel, &BenchKernel::name) > 0;
    };
    tryChange([](gpu::Tuning& tuning) { tuning.singleStream = !tuning.singleStream; });
    tryChange([](gpu::Tuning& tuning) { tuning.graphs = !tuning.graphs; });
    // Graphs change what a stream costs.
    if (best.tuning.graphs != start.graphs)
        tryChange([](gpu::Tuning& tuning) { tuning.singleStream = !tuning.singleStream; });
    if (launches("fft.tiles")) {
        for (const int count : {3, 5}) tryChange([=](gpu::Tuning& tuning) { tuning.shapes.fftLaunches = count; });
        for (const int pairs : {2, 4, 8, 16})
            tryChange([=](gpu::Tuning& tuning) { tuning.shapes.fftPairsPerBlock = pairs; });
    }
    if (launches("update.networks")) tryChange([](gpu::Tuning& tuning) { tuning.shapes.stagesNetworks = false; });
    return best;
}

}  // namespace wavemd::bench
