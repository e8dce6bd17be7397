#pragma once

namespace wavemd::gpu {

inline constexpr int minWaveSize = 32;
inline constexpr int maxWaveSize = 64;

/// Rounds up, so that the items that follow start a wave on every device.
constexpr int wholeWaves(int items) { return (items + maxWaveSize - 1) / maxWaveSize * maxWaveSize; }

}  // namespace wavemd::gpu
