#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "gpu/philox.hpp"
#include "gpu/small_angles.hpp"

namespace wavemd::md {

/// Each use of random numbers has a sequence of its own.
enum class RandomUse : std::uint8_t { friction, thermostat, barostat };

/// 128 bits that depend on these arguments alone, so that a restart needs no generator state.
WAVEMD_HOST_DEVICE std::array<std::uint32_t, 4> randomBits(std::int64_t seed, std::int64_t step, RandomUse use,
                                                           std::uint32_t subject, std::uint32_t draw = 0) {
    const auto low = [](std::int64_t n) { return static_cast<std::uint32_t>(n); };
    const philox4x32_ctr_t counter{{low(step), low(step >> 32), subject, draw << 8 | static_cast<std::uint32_t>(use)}};
    const philox4x32_key_t key{{low(seed), low(seed >> 32)}};
    const philox4x32_ctr_t bits = philox4x32_R(10, counter, key);
    return {bits.v[0], bits.v[1], bits.v[2], bits.v[3]};
}

/// The two numbers in [0, 1) that GROMACS draws for one of its uses, so that both engines take the same walk.
WAVEMD_HOST_DEVICE std::array<double, 2> drawsOfGromacs(std::int64_t seed, int use, std::int64_t step, int index) {
    const auto word = [](std::int64_t n) { return static_cast<std::uint64_t>(n); };
    const threefry2x64_ctr_t bits = threefry2x64_R(20, {{word(step), word(index)}}, {{word(seed), word(use)}});
    return {static_cast<double>(bits.v[0] >> 11U) * 0x1p-53, static_cast<double>(bits.v[1] >> 11U) * 0x1p-53};
}

/// The random numbers of one subject at one step.
class RandomSequence {
public:
    WAVEMD_HOST_DEVICE RandomSequence(std::int64_t seed, std::int64_t step, RandomUse use, int subject)
        : seed_(seed), step_(step), use_(use), subject_(static_cast<std::uint32_t>(subject)) {}

    /// In (0, 1).
    WAVEMD_HOST_DEVICE double uniform() {
        const std::array<std::uint32_t, 4> bits = randomBits(seed_, step_, use_, subject_, draws_++);
        return (bits[0] + ((bits[1] >> 12) + 0.5) * 0x1p-20) * 0x1p-32;
    }

    /// Box and Muller's transform.
    WAVEMD_HOST_DEVICE double normal() {
        const double radius = std::sqrt(-2 * std::log(uniform()));
        return radius * gpu::cosine(2 * std::numbers::pi * uniform());
    }

    /// The sum of the squares of `count` normal numbers, for any real count: twice a gamma variate, drawn as by
    /// Marsaglia and Tsang, ACM Trans. Math. Softw. 26, 363 (2000).
    WAVEMD_HOST_DEVICE double chiSquared(double count) {
        if (!(count > 0)) return 0;
        const bool small = count < 2;
        const double d = count / 2 + (small ? 1 : 0) - 1.0 / 3;
        const double factor = small ? 2 * std::exp(2 * std::log(uniform()) / count) : 2;
        for (;;) {
            const double x = normal();
            const double root = 1 + x / std::sqrt(9 * d);
            const double v = root * root * root;
            if (v > 0 && std::log(uniform()) < x * x / 2 + d * (1 - v + std::log(v))) return factor * d * v;
        }
    }

private:
    std::int64_t seed_;
    std::int64_t step_;
    RandomUse use_;
    std::uint32_t subject_;
    std::uint32_t draws_ = 0;
};

}  // namespace wavemd::md
