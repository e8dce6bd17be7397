// The emulators and the cpu device. They do all work at once, so their streams never hold any.

#include <fmt/core.h>
#include <omp.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <exception>

#include "base/error.hpp"
#include "gpu/host/emulator.hpp"
#include "gpu/runtime.hpp"

namespace wavemd::gpu {

thread_local constinit bool detail::runsAlone = false;

namespace {

constexpr std::size_t bufferAlignment = 256;                    // as on GPUs
constexpr std::size_t amdSharedBytes = std::size_t{64} * 1024;  // the least of the GPUs that wavemd supports
constexpr int fewestParallelItems = 1024;                       // below this, waking threads costs more than it saves

class HostEvent final : public Event::Handle {
public:
    bool done() override { return true; }
    void wait() override {}
    double secondsSince(Handle& earlier) override { return seconds - static_cast<HostEvent&>(earlier).seconds; }

    double seconds{};
};

/// It gains nothing, but lets the emulator run what a Replay decides.
class HostGraph final : public Graph {
public:
    explicit HostGraph(std::function<void()> work) : work_(std::move(work)) {}
    void launch() override { work_(); }

private:
    std::function<void()> work_;
};

class HostQueue final : public Queue {
public:
    HostQueue(const DeviceProperties& device, std::uint64_t shuffleSeed)
        : emulatesAll_(device.kind != DeviceKind::cpu),
          threads_(device.multiprocessors),
          emulator_(device.waveSize, shuffleSeed) {}

    void launch(const Launch& launch) override {
        const Kernel& kernel = *launch.kernel;
        if (launch.parts > 0) return launchParts(launch);
        try {
            if (emulatesAll_ || (kernel.runTwin == nullptr && kernel.runItems == nullptr)) {
                detail::runsAlone = true;
                emulator_.run(launch);
            } else if (kernel.runTwin != nullptr) {
                detail::runsAlone = threads_ == 1;
                omp_set_num_threads(threads_);
                kernel.runTwin(launch.arguments);
            } else {
                runItems(launch);
            }
        } catch (const Error& error) {
            throw Error(fmt::format("Kernel {} failed: {}.", kernel.name, error.what()));
        }
    }

    void copy(detail::Direction /*direction*/, const void* from, void* to, std::size_t bytes) override {
        std::memmove(to, from, bytes);
    }
    void fill(void* memory, unsigned char value, std::size_t bytes) override { std::memset(memory, value, bytes); }
    void record(Event::Handle& event) override { static_cast<HostEvent&>(event).seconds = omp_get_wtime(); }
    void waitFor(Queue& /*other*/) override {}
    void synchronize() override {}
    std::unique_ptr<Graph> capture(const std::function<void()>& enqueue) override {
        return std::make_unique<HostGraph>(enqueue);
    }

private:
    void launchParts(const Launch& shared) {
        const Kernel& kernel = *shared.kernel;
        for (int index = 0; index < shared.parts; ++index) {
            const std::byte* part = static_cast<const std::byte*>(shared.arguments) + index * kernel.partBytes;
            LaunchExtent extent{};
            std::memcpy(&extent, part + kernel.extentAt(), sizeof(extent));
            if (extent.items > 0) launch({&kernel, part, kernel.blocksFor(extent.items), extent, false});
        }
    }

    static void runChunk(const Launch& launch, int first) {
        launch.kernel->runItems(launch.arguments, first, std::min(first + detail::itemsPerChunk, launch.extent.items));
    }

    void runItems(const Launch& launch) const {
        const int items = launch.extent.items;
        detail::runsAlone = threads_ == 1 || items < fewestParallelItems;
        if (detail::runsAlone) {
            for (int first = 0; first < items; first += detail::itemsPerChunk) runChunk(launch, first);
            return;
        }
        std::exception_ptr failure;
#pragma omp parallel for schedule(guided) num_threads(threads_)
        for (int first = 0; first < items; first += detail::itemsPerChunk) {
            try {
                runChunk(launch, first);
            } catch (...) {
#pragma omp critical
                failure = std::current_exception();
            }
        }
        if (failure) std::rethrow_exception(failure);
    }

    bool emulatesAll_;
    int threads_;
    Emulator emulator_;
};

DeviceProperties describeHost(DeviceKind kind, int threads) {
    constexpr int emulatedMultiprocessors = 4;
    const bool isCpu = kind == DeviceKind::cpu;
    const int waveSize = kind == DeviceKind::emulator64 ? 64 : 32;
    return {.kind = kind,
            .name = isCpu ? fmt::format("CPU with {} thread{}", threads, threads == 1 ? "" : "s")
                          : fmt::format("emulator with {} lanes", waveSize),
            .architecture = backendName(kind),
            .driver = "none",
            .waveSize = waveSize,
            .multiprocessors = isCpu ? threads : emulatedMultiprocessors,
            .memoryBytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE),
            .sharedBytesPerBlock = amdSharedBytes};
}

class HostRuntime final : public Runtime {
public:
    HostRuntime(DeviceKind kind, const DeviceOptions& options) : shuffleSeed_(options.shuffleSeed) {
        static const int allThreads = omp_get_max_threads();  // before any twin has changed it
        properties = describeHost(kind, options.threads > 0 ? options.threads : allThreads);
        tuning.graphs = kind != DeviceKind::cpu;
    }

    std::unique_ptr<Queue> makeQueue(Priority /*priority*/) override {
        return std::make_unique<HostQueue>(properties, shuffleSeed_);
    }
    std::unique_ptr<Event::Handle> makeEvent(bool /*timed*/) override { return std::make_unique<HostEvent>(); }
    void synchronize() override {}
    void* allocatePinned(std::size_t bytes) override { return allocateBytes(bytes); }
    void releasePinned(void* memory) override { releaseBytes(memory); }

protected:
    void* allocateBytes(std::size_t bytes) override {
        constexpr std::size_t hugePage = 2 << 20;
        const bool large = bytes >= hugePage;
        void* memory = nullptr;
        if (bytes > properties.memoryBytes || posix_memalign(&memory, large ? hugePage : bufferAlignment, bytes) != 0) {
            return nullptr;
        }
        if (large) madvise(memory, bytes, MADV_HUGEPAGE);  // each row of a pair list would have a small page of its own
        return memory;
    }
    void releaseBytes(void* memory) override { std::free(memory); }
    void fillNow(void* memory, unsigned char value, std::size_t bytes) override { std::memset(memory, value, bytes); }

private:
    std::uint64_t shuffleSeed_;
};

}  // namespace

std::unique_ptr<Runtime> makeHostRuntime(DeviceKind kind, const DeviceOptions& options) {
    return std::make_unique<HostRuntime>(kind, options);
}

}  // namespace wavemd::gpu
