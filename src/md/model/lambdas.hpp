#pragma once

#include <array>
#include <cstdint>

#include "base/qualifiers.hpp"

namespace wavemd::md {

/// The components of a lambda vector. `fep` steers nothing itself: grompp copies it to those that the input leaves out.
enum class Lambda : std::uint8_t { fep, mass, coulomb, vdw, bonded, restraint, temperature };
inline constexpr int lambdaCount = 7;
inline constexpr std::array allLambdas{Lambda::fep,    Lambda::mass,      Lambda::coulomb,    Lambda::vdw,
                                       Lambda::bonded, Lambda::restraint, Lambda::temperature};

template <class T>
struct PerLambda {
    std::array<T, lambdaCount> values{};

    WAVEMD_HOST_DEVICE constexpr T& operator[](Lambda which) { return values[static_cast<int>(which)]; }
    WAVEMD_HOST_DEVICE constexpr const T& operator[](Lambda which) const { return values[static_cast<int>(which)]; }
    bool operator==(const PerLambda&) const = default;

    template <class U>
    WAVEMD_HOST_DEVICE PerLambda<U> as() const {
        PerLambda<U> result;
        WAVEMD_UNROLL
        for (int k = 0; k < lambdaCount; ++k) result.values[k] = static_cast<U>(values[k]);
        return result;
    }
};
using Lambdas = PerLambda<double>;

/// A value in the states A and B.
template <class T>
using Ends = std::array<T, 2>;

template <class T, class Real>
WAVEMD_HOST_DEVICE T mixed(const Ends<T>& ends, Real lambda) {
    return ends[0] + (ends[1] - ends[0]) * static_cast<T>(lambda);
}

/// Slow growth runs through the states, which lie evenly between a `progress` of 0 and 1. With none, that is lambda.
template <class States>
WAVEMD_HOST_DEVICE Lambdas lambdasAlong(double progress, const States& states) {
    const int last = static_cast<int>(states.size()) - 1;
    progress = progress < 0 ? 0 : progress;
    const double place = (progress < 1 ? progress : 1) * last;
    const int before = static_cast<int>(place);
    const int after = before < last ? before + 1 : last;
    Lambdas lambdas;
    WAVEMD_UNROLL
    for (int k = 0; k < lambdaCount; ++k) {
        lambdas.values[k] =
            last < 0 ? progress : mixed<double>({states[before].values[k], states[after].values[k]}, place - before);
    }
    return lambdas;
}

}  // namespace wavemd::md
