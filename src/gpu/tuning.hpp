#pragma once

#include "gpu/device.hpp"

namespace wavemd::gpu {

/// How kernels cut up their work. That can change the rounding of sums. With 0, the grid of the FFT decides.
struct LaunchShapes {
    int fftLaunches = 0;       // as in fft::Shape
    int fftPairsPerBlock = 0;  // the same
    bool stagesNetworks = true;

    bool operator==(const LaunchShapes&) const = default;
};

/// Choices that change a device's speed and no physics. They hold for all that is set up on it from then on.
struct Tuning {
    bool graphs = false;  // see Replay
    bool singleStream = false;
    LaunchShapes shapes;

    bool operator==(const Tuning&) const = default;
};

/// It starts as what suits most devices of its kind.
Tuning& tuningOf(Device& device);

}  // namespace wavemd::gpu
