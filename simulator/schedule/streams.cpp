#include "schedule/streams.hpp"

#include <algorithm>

namespace simulator {
namespace {

bool canWork(const Stream& stream) {
    return !stream.commands.empty() && (!stream.commands.front().awaited || *stream.commands.front().awaited);
}

}  // namespace

void Streams::destroy(Stream& stream) {
    waitFor(mark(stream));
    streams_.remove_if([&](const Stream& other) { return &other == &stream; });
}

bool Streams::has(const Stream* stream) const {
    return std::ranges::any_of(streams_, [&](const Stream& known) { return &known == stream; });
}

void Streams::launch(Stream& stream, std::shared_ptr<Dispatch> dispatch) {
    stream.commands.push_back({[this, dispatch = std::move(dispatch)] { return dispatch->advance(random_); }});
    sometimesStartEarly();
}

void Streams::enqueue(Stream& stream, std::function<void()> action) {
    stream.commands.push_back({[action = std::move(action)] {
        action();
        return false;
    }});
    sometimesStartEarly();
}

Marker Streams::mark(Stream& stream) {
    Marker marker = std::make_shared<Marker::element_type>();
    stream.commands.push_back({[marker] {
        *marker = std::chrono::steady_clock::now();
        return false;
    }});
    return marker;
}

void Streams::makeWait(Stream& stream, Marker marker) {
    stream.commands.push_back({[] { return false; }, std::move(marker)});
}

void Streams::takeTurn() {
    std::vector<Stream*> ready;
    for (Stream& stream : streams_) {
        if (canWork(stream)) ready.push_back(&stream);
    }
    if (ready.empty()) return;
    Stream& stream = *ready[random_() % ready.size()];
    constexpr int scales = 20;  // from one turn of a wave to all that the stream holds
    for (auto left = std::uint64_t{1} << random_() % scales; left > 0 && canWork(stream); --left) {
        if (!stream.commands.front().advance()) stream.commands.pop_front();
    }
    flushDenormals(false);
}

void Streams::sometimesStartEarly() {
    constexpr int oneIn = 16;
    if (random_() % oneIn == 0) takeTurn();
}

bool Streams::poll(const Marker& marker) {
    if (!*marker) takeTurn();
    return marker->has_value();
}

void Streams::waitFor(const Marker& marker) {
    while (!*marker) takeTurn();
}

void Streams::waitForAll() {
    while (std::ranges::any_of(streams_, canWork)) takeTurn();
}

}  // namespace simulator
