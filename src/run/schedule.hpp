#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "md/model/settings.hpp"

namespace wavemd::run {

inline constexpr std::int64_t endless = std::numeric_limits<std::int64_t>::max();

/// An interval of 0 means never.
constexpr bool fallsOn(std::int64_t step, int interval) { return interval > 0 && step % interval == 0; }

/// The first multiple of `interval` after `step`.
constexpr std::int64_t nextMultiple(std::int64_t step, int interval) {
    return interval > 0 ? step - (step % interval + interval) % interval + interval : endless;
}

/// What the files get from one step.
struct Due {
    bool sample = false;  // its energies count towards the averages
    bool energyFrame = false;
    bool log = false;
    bool dhdl = false;
    bool positions = false;
    bool velocities = false;
    bool forces = false;
    bool compressed = false;
    bool checkpoint = false;
    bool structure = false;
    std::optional<std::int64_t> blocks;  // the modules write those whose intervals divide this

    constexpr bool energies() const { return sample || energyFrame || log || dhdl || blocks; }
};

/// What the intervals of the .mdp ask of a step.
constexpr Due dueAt(std::int64_t step, const md::OutputSettings& output) {
    return {.sample = fallsOn(step, output.energySampleInterval),
            .energyFrame = fallsOn(step, output.energyInterval),
            .log = fallsOn(step, output.logInterval),
            .dhdl = fallsOn(step, output.dhdlInterval),
            .positions = fallsOn(step, output.positionInterval),
            .velocities = fallsOn(step, output.velocityInterval),
            .forces = fallsOn(step, output.forceInterval),
            .compressed = fallsOn(step, output.compressedInterval),
            .blocks = fallsOn(step, output.distanceInterval) || fallsOn(step, output.orientationInterval)
                          ? std::optional(step)
                          : std::nullopt};
}

/// `endless` for a negative number of steps.
inline std::int64_t stepAfter(std::int64_t first, std::int64_t steps) {
    std::int64_t last = 0;
    return steps < 0 || __builtin_add_overflow(first, steps, &last) ? endless : last;
}

}  // namespace wavemd::run
