#pragma once

#include <gtest/gtest.h>

#include <string>

#include "gpu/device.hpp"
#include "gpu/stream.hpp"

namespace wavemd::test {

/// Runs each TEST_P of a suite on every device that opens here; the emulators shuffle their lanes and blocks.
///     WAVEMD_ON_EVERY_DEVICE(Bonds);
///     TEST_P(Bonds, MatchTheReference) { Atoms atoms(stream(), ...); }
class OnEveryDevice : public testing::TestWithParam<gpu::DeviceKind> {
protected:
    gpu::Device& device() { return device_; }
    gpu::Stream& stream() { return stream_; }

private:
    gpu::Device device_{GetParam(), {.shuffleSeed = 1}};
    gpu::Stream stream_{device_};
};

inline std::string deviceLabel(const testing::TestParamInfo<gpu::DeviceKind>& info) {
    switch (info.param) {
        case gpu::DeviceKind::gpu: return "gpu";
        case gpu::DeviceKind::emulator64: return "emulator64";
        case gpu::DeviceKind::emulator32: return "emulator32";
        case gpu::DeviceKind::cpu: break;
    }
    return "cpu";
}

}  // namespace wavemd::test

#define WAVEMD_ON_EVERY_DEVICE(Suite)                                                              \
    using Suite = ::wavemd::test::OnEveryDevice;                                                   \
    INSTANTIATE_TEST_SUITE_P(Devices, Suite, testing::ValuesIn(::wavemd::gpu::availableDevices()), \
                             ::wavemd::test::deviceLabel)
