#pragma once

#include <functional>

#include "base/log_sink.hpp"
#include "bench/result.hpp"
#include "gpu/tuning.hpp"

namespace wavemd::bench {

struct Tuned {
    gpu::Tuning tuning;
    BenchSystemResult result;
};

/// From `start` on, it changes one choice at a time, and keeps a change that is right and faster. `time` times and
/// checks a system. If that fails at the start, nothing else is tried.
Tuned findTuning(const gpu::Tuning& start, const std::function<BenchSystemResult(const gpu::Tuning&)>& time,
                 const LogSink& tell);

}  // namespace wavemd::bench
