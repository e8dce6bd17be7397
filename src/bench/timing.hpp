#pragma once

#include <string>

#include "bench/result.hpp"
#include "gpu/device.hpp"
#include "io/tpr.hpp"

namespace wavemd::md {
class Crew;
}

namespace wavemd::bench {

struct BenchTiming {
    double seconds = 8;  // for the warm-up and the repeats; each takes at least the steps between two searches
    int repeats = 5;
    int threads = 0;         // of the back end that judges the forces; 0 takes all
    int members = 1;         // of a batch, whose rates are summed
    double soakSeconds = 0;  // above 0, rounds of `seconds` under -reprod take the place of the repeats
    md::Crew* crew = nullptr;
};

/// Times a run and then checks it. Without a device, it times the reference. A run that fails, or whose physics is
/// wrong, has a failure and no figures. The device is left with its kernel timing on.
BenchSystemResult benchSystem(const std::string& name, const io::RunInput& input, gpu::Device* device,
                              const BenchTiming& timing);

/// By how many percent the last third of the rates lies under the first, by their medians.
double sagPercentOf(const std::vector<double>& rates);

}  // namespace wavemd::bench
