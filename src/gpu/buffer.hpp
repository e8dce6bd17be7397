#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/qualifiers.hpp"
#include "gpu/stream.hpp"

namespace wavemd::gpu {

/// Complete only in kernel sources (gpu/kernel.hpp), so host code cannot reach through a DeviceSpan.
struct OnlyKernelsMayTouchDeviceMemory;

namespace detail {
struct SpanAccess;
[[noreturn]] void reportOutOfBounds(std::size_t index, std::size_t size);

struct Release {
    Device* device{};
    bool pinned{};
    void operator()(void* memory) const;
};
using Memory = std::unique_ptr<void, Release>;

/// Zeroed memory. Throws an Error that gives the size if there is none left.
Memory allocate(Device& device, std::size_t bytes);
Memory allocatePinned(Device& device, std::size_t bytes);

enum class Direction : unsigned char { toDevice, toHost, onDevice };
void copyBytes(Stream& stream, Direction direction, const void* from, std::size_t fromBytes, void* to,
               std::size_t toBytes);
void clearBytes(Stream& stream, void* memory, std::size_t bytes);
}  // namespace detail

/// Which memory a span views.
enum class Space : unsigned char { device, shared };

/// Any code may pass it on; only kernels may index it.
template <class T, Space space>
class Span {
public:
    Span() = default;
    template <class U>
        requires std::is_same_v<const U, T>
    WAVEMD_HOST_DEVICE Span(const Span<U, space>& other)  // NOLINT(google-explicit-constructor)
        : data_(other.data_), size_(other.size_) {}

    WAVEMD_HOST_DEVICE std::size_t size() const { return size_; }
    WAVEMD_HOST_DEVICE bool empty() const { return size_ == 0; }
    WAVEMD_HOST_DEVICE Span subspan(std::size_t first, std::size_t count) const { return {data() + first, count}; }

    /// The same bytes as another type.
    template <class U>
    WAVEMD_HOST_DEVICE Span<U, space> viewAs() const {
        return {reinterpret_cast<U*>(data()), size_ * sizeof(T) / sizeof(U)};
    }

    template <class Index, class Access = OnlyKernelsMayTouchDeviceMemory>
    WAVEMD_DEVICE T& operator[](Index index) const {
        static_assert(sizeof(Access) > 0);
#ifndef WAVEMD_GPU_COMPILER
        if (static_cast<std::size_t>(index) >= size_) [[unlikely]] {
            detail::reportOutOfBounds(static_cast<std::size_t>(index), size_);
        }
#endif
        return data()[index];
    }

private:
    template <class, Space>
    friend class Span;
    friend struct detail::SpanAccess;
#ifdef __HIP_DEVICE_COMPILE__
    // Where clang loses track of a pointer, it takes flat addressing, whose accesses wait as those to the LDS do.
    using Pointer = std::conditional_t<space == Space::device, __attribute__((address_space(1))) T*, T*>;
#else
    using Pointer = T*;
#endif
    WAVEMD_HOST_DEVICE Span(T* start, std::size_t size) : data_((Pointer)start), size_(size) {}
    WAVEMD_HOST_DEVICE T* data() const { return (T*)data_; }

    Pointer data_{};
    std::size_t size_{};
};

template <class T>
using DeviceSpan = Span<T, Space::device>;
/// Of a block's dynamic shared memory.
template <class T>
using SharedSpan = Span<T, Space::shared>;

namespace detail {
struct SpanAccess {
    template <Space space = Space::device, class T>
    static WAVEMD_HOST_DEVICE Span<T, space> make(T* data, std::size_t size) {
        return {data, size};
    }
    template <class T>
    static WAVEMD_HOST_DEVICE T* pointer(const DeviceSpan<T>& span) {
        return span.data();
    }
};
}  // namespace detail

/// Owns device memory, which starts as zeros.
template <class T>
class DeviceBuffer {
    static_assert(std::is_trivially_copyable_v<T>);

public:
    DeviceBuffer() = default;
    DeviceBuffer(Device& device, std::size_t count)
        : memory_(detail::allocate(device, count * sizeof(T))), size_(count) {}

    std::size_t size() const { return memory_ ? size_ : 0; }
    DeviceSpan<T> span() { return detail::SpanAccess::make(static_cast<T*>(memory_.get()), size()); }
    DeviceSpan<const T> span() const { return detail::SpanAccess::make(static_cast<const T*>(memory_.get()), size()); }

private:
    detail::Memory memory_;
    std::size_t size_{};
};

/// Page-locked host memory: copies to and from it run behind the host.
template <class T>
class PinnedBuffer {
    static_assert(std::is_trivially_copyable_v<T>);

public:
    PinnedBuffer() = default;
    PinnedBuffer(Device& device, std::size_t count)
        : memory_(detail::allocatePinned(device, count * sizeof(T))), size_(count) {}

    std::span<T> span() const { return {static_cast<T*>(memory_.get()), memory_ ? size_ : 0}; }

private:
    detail::Memory memory_;
    std::size_t size_{};
};

// Copies need equal sizes. Ordinary host memory may be reused as soon as upload() returns; the target of a
// download() is valid once the stream has been waited for.
template <class T>
void upload(Stream& stream, std::span<const std::type_identity_t<T>> from, DeviceSpan<T> to) {
    detail::copyBytes(stream, detail::Direction::toDevice, from.data(), from.size_bytes(),
                      detail::SpanAccess::pointer(to), to.size() * sizeof(T));
}

template <class T>
void download(Stream& stream, DeviceSpan<T> from, std::span<std::remove_const_t<T>> to) {
    detail::copyBytes(stream, detail::Direction::toHost, detail::SpanAccess::pointer(from), from.size() * sizeof(T),
                      to.data(), to.size_bytes());
}

template <class T>
void copy(Stream& stream, DeviceSpan<T> from, DeviceSpan<std::remove_const_t<T>> to) {
    detail::copyBytes(stream, detail::Direction::onDevice, detail::SpanAccess::pointer(from), from.size() * sizeof(T),
                      detail::SpanAccess::pointer(to), to.size() * sizeof(T));
}

template <class T>
void clear(Stream& stream, DeviceSpan<T> span) {
    detail::clearBytes(stream, detail::SpanAccess::pointer(span), span.size() * sizeof(T));
}

/// A new buffer that holds `values`.
template <class T>
DeviceBuffer<T> toDevice(Stream& stream, const std::vector<T>& values) {
    DeviceBuffer<T> buffer(stream.device(), values.size());
    upload(stream, values, buffer.span());
    return buffer;
}

/// Makes a buffer hold at least `count` elements, with some to spare if it has to grow, and returns that many.
template <class T>
DeviceSpan<T> roomFor(Device& device, DeviceBuffer<T>& buffer, std::size_t count) {
    if (buffer.size() < count) buffer = {device, count + count / 8};
    return buffer.span().subspan(0, count);
}

/// Uploads into roomFor() the values.
template <class T>
DeviceSpan<T> putInto(Stream& stream, DeviceBuffer<T>& buffer, const std::vector<T>& values) {
    const DeviceSpan<T> span = roomFor(stream.device(), buffer, values.size());
    upload(stream, values, span);
    return span;
}

/// Downloads and waits.
template <class T>
std::vector<std::remove_const_t<T>> toHost(Stream& stream, DeviceSpan<T> from) {
    std::vector<std::remove_const_t<T>> values(from.size());
    download(stream, from, values);
    stream.synchronize();
    return values;
}

/// Takes `count` parts, which are all doubles, off the front of `numbers`.
template <class Part>
DeviceSpan<Part> carve(DeviceSpan<double>& numbers, std::size_t count) {
    const std::size_t size = count * sizeof(Part) / sizeof(double);
    const DeviceSpan<Part> parts = numbers.subspan(0, size).viewAs<Part>();
    numbers = numbers.subspan(size, numbers.size() - size);
    return parts;
}

}  // namespace wavemd::gpu
