#include "gpu/buffer.hpp"

#include <fmt/core.h>

#include <cstring>

#include "base/error.hpp"
#include "gpu/convoy/convoys.hpp"
#include "gpu/runtime.hpp"

namespace wavemd::gpu {

void* Runtime::allocate(std::size_t bytes) {
    const std::scoped_lock lock(buffersMutex_);
    if (memoryLimit != 0 && bytesInUse_ + bytes > memoryLimit) return nullptr;
    auto* whole = static_cast<std::byte*>(allocateBytes(bytes + 2 * guardBytes));
    if (whole == nullptr) return nullptr;
    if (guardBytes > 0) fillNow(whole, guardValue, bytes + 2 * guardBytes);
    std::byte* memory = whole + guardBytes;
    fillNow(memory, 0, bytes);
    buffers_[memory] = bytes;
    bytesInUse_ += bytes;
    return memory;
}

void Runtime::release(void* memory) {
    const std::scoped_lock lock(buffersMutex_);
    bytesInUse_ -= buffers_.extract(static_cast<std::byte*>(memory)).mapped();
    releaseBytes(static_cast<std::byte*>(memory) - guardBytes);
}

namespace detail {

void reportOutOfBounds(std::size_t index, std::size_t size) {
    throw Error(fmt::format("index {} is outside a span of {} elements", static_cast<std::ptrdiff_t>(index), size));
}

void Release::operator()(void* memory) const {
    if (Convoys* convoys = device->runtime().convoys) convoys->settle();  // work that is held back may use the memory
    if (pinned) {
        device->runtime().releasePinned(memory);
    } else {
        device->runtime().release(memory);
    }
}

Memory allocate(Device& device, std::size_t bytes) {
    if (bytes == 0) return {};
    Memory memory(device.runtime().allocate(bytes), Release{&device, false});
    if (!memory) {
        const std::size_t limit = device.runtime().memoryLimit;
        throw OutOfMemory(fmt::format(
            "The memory of {} has no room for another {:.4g} MiB{}.", device.properties().name,
            static_cast<double>(bytes) * 0x1p-20,
            limit == 0 ? "" : fmt::format(", with -maxmem at {:.4g}", static_cast<double>(limit) * 0x1p-20)));
    }
    return memory;
}

Memory allocatePinned(Device& device, std::size_t bytes) {
    if (bytes == 0) return {};
    Memory memory(device.runtime().allocatePinned(bytes), Release{&device, true});
    if (!memory) {
        throw Error(fmt::format("The host has no room for another {:.1f} MiB of page-locked memory.",
                                static_cast<double>(bytes) * 0x1p-20));
    }
    std::memset(memory.get(), 0, bytes);
    return memory;
}

void copyBytes(Stream& stream, Direction direction, const void* from, std::size_t fromBytes, void* to,
               std::size_t toBytes) {
    if (fromBytes != toBytes) {
        throw Error(fmt::format("A copy of {} bytes has a target of {} bytes.", fromBytes, toBytes));
    }
    if (toBytes > 0) stream.queue().copy(direction, from, to, toBytes);
}

void clearBytes(Stream& stream, void* memory, std::size_t bytes) {
    if (bytes > 0) stream.queue().fill(memory, 0, bytes);
}

}  // namespace detail
}  // namespace wavemd::gpu
