// HIP's calls that allocate, copy and fill.

#include <cstring>

#include "runtime/node.hpp"

using simulator::Address;
using simulator::call;
using simulator::Node;

namespace {

bool isPinned(const Node& node, const void* memory, std::size_t bytes) {
    const auto* start = static_cast<const std::byte*>(memory);
    const auto after = node.pinned.upper_bound(start);
    return after != node.pinned.begin() && start + bytes <= std::prev(after)->first + std::prev(after)->second;
}

std::byte* onDevice(Node& node, const void* memory, std::size_t bytes) {
    return node.memory.find(reinterpret_cast<Address>(memory), bytes, true);
}

}  // namespace

hipError_t hipMalloc(void** ptr, size_t size) {
    return call([=](Node& node) {
        *ptr = size == 0 ? nullptr : std::bit_cast<void*>(node.memory.allocate(size));
        return *ptr != nullptr || size == 0 ? hipSuccess : hipErrorOutOfMemory;
    });
}

hipError_t hipFree(void* ptr) {
    return call([=](Node& node) {
        node.streams.waitForAll();
        return ptr == nullptr || node.memory.release(reinterpret_cast<Address>(ptr)) ? hipSuccess
                                                                                     : hipErrorInvalidValue;
    });
}

hipError_t hipHostMalloc(void** ptr, size_t size, unsigned /*flags*/) {
    return call([=](Node& node) {
        constexpr std::size_t page = 4096;
        *ptr = std::aligned_alloc(page, (size / page + 1) * page);
        if (*ptr == nullptr) return hipErrorOutOfMemory;
        node.pinned[static_cast<std::byte*>(*ptr)] = size;
        return hipSuccess;
    });
}

hipError_t hipHostFree(void* ptr) {
    return call([=](Node& node) {
        node.streams.waitForAll();
        if (ptr != nullptr && node.pinned.erase(static_cast<std::byte*>(ptr)) == 0) return hipErrorInvalidValue;
        std::free(ptr);
        return hipSuccess;
    });
}

hipError_t hipMemcpyAsync(void* dst, const void* src, size_t sizeBytes, hipMemcpyKind kind, hipStream_t stream) {
    return call([=](Node& node) {
        simulator::Stream* queue = node.streamOf(stream);
        if (queue == nullptr) return hipErrorInvalidHandle;
        const bool fromHost = kind == hipMemcpyHostToDevice;
        const bool toHost = kind == hipMemcpyDeviceToHost;
        if (!fromHost && !toHost && kind != hipMemcpyDeviceToDevice) return hipErrorNotSupported;
        const void* from = fromHost ? src : onDevice(node, src, sizeBytes);
        void* to = toHost ? dst : onDevice(node, dst, sizeBytes);
        if (from == nullptr || to == nullptr) return hipErrorInvalidValue;
        node.streams.enqueue(*queue, [=] { std::memmove(to, from, sizeBytes); });
        // HIP copies from and to pageable memory before it returns.
        if ((fromHost || toHost) && !isPinned(node, fromHost ? src : dst, sizeBytes)) {
            node.streams.waitFor(simulator::Streams::mark(*queue));
        }
        return hipSuccess;
    });
}

hipError_t hipMemsetAsync(void* dst, int value, size_t sizeBytes, hipStream_t stream) {
    return call([=](Node& node) {
        simulator::Stream* queue = node.streamOf(stream);
        std::byte* to = onDevice(node, dst, sizeBytes);
        if (queue == nullptr || to == nullptr) return queue == nullptr ? hipErrorInvalidHandle : hipErrorInvalidValue;
        node.streams.enqueue(*queue, [=] { std::memset(to, value, sizeBytes); });
        return hipSuccess;
    });
}
