#pragma once

// What each kind of device implements. Only src/gpu and the node checks need this header.

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "gpu/buffer.hpp"
#include "gpu/kernel_table.hpp"
#include "gpu/tuning.hpp"

namespace wavemd::gpu {

class Convoys;

struct Event::Handle {
    virtual ~Handle() = default;
    virtual bool done() = 0;
    virtual void wait() = 0;
    /// Both events must be timed ones, and done.
    virtual double secondsSince(Handle& earlier) = 0;
};

/// One launch, with everything decided.
struct Launch {
    const Kernel* kernel;
    const void* arguments;
    int blocks;
    LaunchExtent extent;
    bool safeBuild;
    /// Not 0: `arguments` holds so many LaunchParts, with room for the most. The blocks and the shared memory are those
    /// of the largest.
    int parts = 0;
    const void* partsOnDevice = nullptr;  // where Runtime::takesPartsFromMemory
};

/// Launches and their order, ready to be enqueued as one on the stream that captured them.
class Graph {
public:
    virtual ~Graph() = default;
    virtual void launch() = 0;
};

/// The work of one stream.
class Queue {
public:
    virtual ~Queue() = default;
    virtual void launch(const Launch& launch) = 0;
    virtual void copy(detail::Direction direction, const void* from, void* to, std::size_t bytes) = 0;
    virtual void fill(void* memory, unsigned char value, std::size_t bytes) = 0;
    /// Comes before record(), for a queue that has its own kind of event.
    virtual void adapt(std::unique_ptr<Event::Handle>& /*event*/) {}
    virtual void record(Event::Handle& event) = 0;
    virtual void waitFor(Queue& other) = 0;
    virtual void synchronize() = 0;

    /// Makes a graph of what `enqueue` would do, and does not run it.
    virtual std::unique_ptr<Graph> capture(const std::function<void()>& enqueue) = 0;
};

/// Takes over every launch on a device, to time it or to check it.
class LaunchHook {
public:
    virtual ~LaunchHook() = default;
    virtual void launch(Stream& stream, const Launch& launch) = 0;
};

class Runtime {
public:
    static constexpr unsigned char guardValue = 0xFB;

    virtual ~Runtime() = default;

    virtual std::unique_ptr<Queue> makeQueue(Priority priority) = 0;
    virtual std::unique_ptr<Event::Handle> makeEvent(bool timed) = 0;
    /// Waits for all streams.
    virtual void synchronize() = 0;

    /// Zeroed memory between two guard zones; null if there is none left.
    void* allocate(std::size_t bytes);
    void release(void* memory);
    virtual void* allocatePinned(std::size_t bytes) = 0;
    virtual void releasePinned(void* memory) = 0;

    /// The start and size of each buffer that is alive.
    const std::map<std::byte*, std::size_t>& buffers() const { return buffers_; }
    std::size_t bytesInUse() const { return bytesInUse_; }

    DeviceProperties properties;
    std::string busId;  // tells the GPUs of a node apart, however they are numbered
    Tuning tuning;
    bool allowsEarlyStarts = true;
    std::size_t memoryLimit = 0;
    std::size_t guardBytes = 0;       // on each side of a buffer; a multiple of 256, set before the first one
    std::vector<bool> usesSafeBuild;  // by Kernel::index; may be short
    std::unique_ptr<LaunchHook> hook;
    bool takesPartsFromMemory = false;
    bool roundsAlikeInBatches = false;
    Convoys* convoys = nullptr;
    Replay* replay = nullptr;  // the one that is taking notes
    std::size_t graphLaunches = 0;

protected:
    virtual void* allocateBytes(std::size_t bytes) = 0;
    virtual void releaseBytes(void* memory) = 0;
    /// Returns when the memory is filled.
    virtual void fillNow(void* memory, unsigned char value, std::size_t bytes) = 0;

private:
    std::mutex buffersMutex_;
    std::map<std::byte*, std::size_t> buffers_;
    std::size_t bytesInUse_ = 0;
};

/// Throws an Error if the device cannot run it.
Launch planLaunch(const Runtime& runtime, const Kernel& kernel, const Grid& grid, const void* arguments);

/// How the GPU code of this binary was made. All fields are empty if it has none.
struct GpuBuild {
    std::string platform, compiler, architectures, fastFlags, safeFlags;
};
GpuBuild gpuBuild();

std::unique_ptr<Runtime> makeHostRuntime(DeviceKind kind, const DeviceOptions& options);
std::unique_ptr<Runtime> makeVendorRuntime(const DeviceOptions& options);

}  // namespace wavemd::gpu
