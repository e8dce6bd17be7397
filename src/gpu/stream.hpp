#pragma once

#include <cstdint>
#include <memory>

#include "gpu/device.hpp"

namespace wavemd::gpu {

class Queue;
class Replay;

/// A place in a stream, for the host to wait on.
class Event {
public:
    explicit Event(Device& device);
    Event(Event&&) noexcept;
    Event& operator=(Event&&) noexcept;
    ~Event();

    bool done() const;
    void wait() const;

    struct Handle;
    Handle& handle() const { return *handle_; }

private:
    friend class Stream;

    std::unique_ptr<Handle> handle_;
};

enum class Priority : std::uint8_t { normal, high };

/// Work that a device does in order, behind the host.
class Stream {
public:
    explicit Stream(Device& device, Priority priority = Priority::normal);
    /// For work beside that of `main`. With Tuning::singleStream, it is another name for that.
    Stream(Stream& main, Priority priority);
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    ~Stream();

    Device& device() const { return *device_; }
    /// It first sends whatever a Replay holds back for this stream.
    Queue& queue() const;
    /// Whether a member of Convoys has made it.
    bool isInConvoy() const { return isInConvoy_; }

    /// Waits for all work so far. A kernel's fault is thrown as an Error.
    void synchronize();
    void record(Event& event);
    /// Later work on this stream starts after the work that `other` holds now. The host does not wait.
    void waitFor(Stream& other);

private:
    friend class Replay;

    Device* device_;
    bool isInConvoy_;
    std::shared_ptr<Queue> queue_;
    Replay* heldBy_{};
};

}  // namespace wavemd::gpu
