#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "machine/memory.hpp"

namespace simulator {

using Mask = std::uint64_t;  // a bit for each lane
inline constexpr int mostLanes = 64;
inline constexpr Mask allLanes = ~Mask{0};

/// One vector register.
struct alignas(64) Lanes : std::array<Word, mostLanes> {};

/// All registers share one range of numbers.
namespace reg {
inline constexpr int flatScratch = 102;
inline constexpr int vcc = 106;
inline constexpr int m0 = 124;
inline constexpr int exec = 126;
inline constexpr int scc = 128;
inline constexpr int firstVector = 130;
inline constexpr int firstAccumulator = firstVector + 256;
inline constexpr int count = firstAccumulator + 256;

inline std::string name(int number) {
    if (number >= firstAccumulator) return fmt::format("a{}", number - firstAccumulator);
    if (number >= firstVector) return fmt::format("v{}", number - firstVector);
    return number / 2 == vcc / 2 ? "vcc" : number == m0 ? "m0" : number == scc ? "scc" : fmt::format("s{}", number);
}
}  // namespace reg

/// A run of registers.
struct Registers {
    int first = 0;
    int count = 0;
};

/// A scalar value, and which of its bits stem from a register that was never written.
struct Scalar {
    std::uint64_t bits = 0;
    std::uint64_t undefined = 0;
};

}  // namespace simulator
