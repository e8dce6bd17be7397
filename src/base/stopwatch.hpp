#pragma once

#include <ctime>

namespace wavemd {

/// Seconds since it was made.
class Stopwatch {
public:
    double wallSeconds() const { return read(CLOCK_MONOTONIC) - wallStart_; }
    /// Of all threads of the process.
    double coreSeconds() const { return read(CLOCK_PROCESS_CPUTIME_ID) - coreStart_; }

private:
    static double read(clockid_t clock) {
        timespec now{};
        clock_gettime(clock, &now);
        return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
    }

    double wallStart_ = read(CLOCK_MONOTONIC);
    double coreStart_ = read(CLOCK_PROCESS_CPUTIME_ID);
};

}  // namespace wavemd
