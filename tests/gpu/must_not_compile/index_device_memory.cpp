#include "gpu/buffer.hpp"

float firstOf(wavemd::gpu::DeviceSpan<float> values) { return values[0]; }
