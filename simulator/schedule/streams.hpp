#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <optional>

#include "schedule/dispatch.hpp"

namespace simulator {

/// A place in a stream, which has a time once the stream has passed it.
using Marker = std::shared_ptr<std::optional<std::chrono::steady_clock::time_point>>;

struct Stream {
    struct Command {
        std::function<bool()> advance;  // false once it is complete
        Marker awaited;                 // it cannot start before this
    };
    std::deque<Command> commands;
};

/// Keeps the order within each stream and that of events, and no other. Most work is put off until the host waits for
/// it, and then the streams take turns at random.
class Streams {
public:
    explicit Streams(std::uint64_t seed) : random_(seed) {}

    Stream& create() { return streams_.emplace_back(); }
    /// Finishes its work first.
    void destroy(Stream& stream);
    bool has(const Stream* stream) const;

    void launch(Stream& stream, std::shared_ptr<Dispatch> dispatch);
    void enqueue(Stream& stream, std::function<void()> action);
    static Marker mark(Stream& stream);
    static void makeWait(Stream& stream, Marker marker);

    /// Lets some work go on, and says whether the marker has been passed.
    bool poll(const Marker& marker);
    void waitFor(const Marker& marker);
    void waitForAll();

private:
    /// Lets one stream work for a random time.
    void takeTurn();
    void sometimesStartEarly();

    std::list<Stream> streams_;
    Random random_;
};

}  // namespace simulator
