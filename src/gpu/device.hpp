#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace wavemd::gpu {

enum class DeviceKind : std::uint8_t {
    gpu,         // HIP or CUDA
    emulator64,  // the kernels on CPU fibers, 64 lanes a wave
    emulator32,
    cpu,  // item kernels as OpenMP loops, and the twins of cooperative kernels
};

struct DeviceProperties {
    DeviceKind kind{};
    std::string name;
    std::string architecture;  // sm_90, gfx90a, ...
    std::string driver;
    int waveSize{};
    int multiprocessors{};
    std::size_t memoryBytes{};
    std::size_t sharedBytesPerBlock{};  // the most that a launch may ask for
    int clockMHz{};                     // 0 if unknown
    int memoryClockMHz{};
};

struct DeviceOptions {
    int index = 0;
    int threads = 0;                // of the cpu device; 0 takes all
    std::uint64_t shuffleSeed = 0;  // not 0: the emulator runs lanes and blocks in a random order
    std::size_t memoryLimit = 0;    // not 0: the most bytes that all buffers together may take
};

class Runtime;

/// One processor with its own memory. It must outlive its buffers and streams.
class Device {
public:
    /// Throws an Error that says why, if there is no such device or the binary has no code for it.
    explicit Device(DeviceKind kind, const DeviceOptions& options = {});
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;
    ~Device();

    const DeviceProperties& properties() const;
    Runtime& runtime() const { return *runtime_; }

private:
    std::unique_ptr<Runtime> runtime_;
};

/// The kinds of device that open on this machine.
std::vector<DeviceKind> availableDevices();

/// The GPUs that the driver shows; 0 without a driver, and in a binary without GPU code.
int gpuCount();

/// The word that -backend takes for this kind.
const char* backendName(DeviceKind kind);

}  // namespace wavemd::gpu
