#include "gpu/convoy/convoy.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"

namespace wavemd::gpu {
namespace {

constexpr std::size_t mostStagedBytes = 8 << 10;  // of one copy
constexpr std::size_t stageBytesPerMember = 4 * mostStagedBytes;

std::span<char> roomFor(Device& device, PinnedBuffer<char>& buffer, std::size_t bytes) {
    constexpr std::size_t leastBytes = 4096;
    if (buffer.span().size() < bytes) buffer = {device, std::max(2 * bytes, leastBytes)};
    return buffer.span().first(bytes);
}

/// The convoy's own buffers are freed only when it is done with them, and never wait for its orders.
class OwnWork {
public:
    explicit OwnWork(Device& device) : current_(device.runtime().convoys), kept_(std::exchange(current_, nullptr)) {}
    OwnWork(const OwnWork&) = delete;
    OwnWork& operator=(const OwnWork&) = delete;
    ~OwnWork() { current_ = kept_; }

private:
    Convoys*& current_;
    Convoys* kept_;
};

}  // namespace

Convoy::Convoy(Road& road, std::size_t members, int blankParts)
    : road_(road),
      device_(road.main().device()),
      blankParts_(blankParts),
      orders_(members),
      uploaded_(device_, members * stageBytesPerMember),
      toDownload_(device_, members * stageBytesPerMember) {}

Convoy::~Convoy() { receive(sent_); }

void Convoy::throwIfFailed() const {
    if (failure_) std::rethrow_exception(failure_);
}

const void* Convoy::stageUpload(const void* from, std::size_t bytes) {
    const std::size_t at = uploads_.size();
    if (bytes > mostStagedBytes || at + bytes > uploaded_.size()) return nullptr;
    uploads_.append(static_cast<const char*>(from), bytes);
    return detail::SpanAccess::pointer(uploaded_.span()) + at;
}

void* Convoy::stageDownload(void* to, std::size_t bytes) {
    const std::size_t at = downloadBytes_;
    if (bytes > mostStagedBytes || at + bytes > toDownload_.size()) return nullptr;
    deliveries_.push_back({to, at, bytes});
    downloadBytes_ += bytes;
    return detail::SpanAccess::pointer(toDownload_.span()) + at;
}

void Convoy::ship(bool evenIfEmpty) {
    if (!evenIfEmpty && std::ranges::all_of(orders_, [](const Orders& own) { return own.list.empty(); })) return;
    const OwnWork ownWork(device_);
    try {
        if (!failure_) {
            if (spare_.empty()) spare_.push_back({Event(device_)});
            underWay_.push_back(std::move(spare_.back()));
            spare_.pop_back();
            send(underWay_.back());
        }
    } catch (const Error&) {
        failure_ = std::current_exception();
    }
    ++sent_;
    for (Orders& own : orders_) own.clear();
    uploads_.clear();
    deliveries_.clear();
    downloadBytes_ = 0;
}

void Convoy::send(Shipment& shipment) {
    std::vector<const Orders*> lists;
    for (const Orders& own : orders_) lists.push_back(&own);
    merge(lists, blankParts_, merged_);

    Stream& main = road_.main();
    const std::size_t partBytes = device_.runtime().takesPartsFromMemory ? merged_.bytes.size() : 0;
    const std::span<char> outgoing = roomFor(device_, shipment.outgoing, uploads_.size() + partBytes);
    std::copy_n(merged_.bytes.begin(), partBytes, std::ranges::copy(uploads_, outgoing.begin()).out);
    const DeviceSpan<char> parts = roomFor(device_, shipment.parts, partBytes);
    upload(main, outgoing.first(uploads_.size()), uploaded_.span().subspan(0, uploads_.size()));
    upload(main, outgoing.last(partBytes), parts);

    road_.send(merged_, parts, [this](const std::vector<Sequence>& sequences) { sendSequences(sequences); });

    download(main, toDownload_.span().subspan(0, downloadBytes_), roomFor(device_, shipment.incoming, downloadBytes_));
    shipment.deliveries = deliveries_;
    main.record(shipment.end);
}

/// Sequences are merged when they first come together, and become a graph when they come again.
void Convoy::sendSequences(const std::vector<Sequence>& sequences) {
    constexpr std::size_t mostKept = 32;
    if (sequences_.size() == mostKept && !sequences_.contains(sequences)) sequences_.clear();
    const auto [entry, isNew] = sequences_.try_emplace(sequences);
    MergedSequence& merged = entry->second;
    if (isNew) {
        std::vector<const Orders*> lists;
        for (const Sequence& sequence : sequences) lists.push_back(sequence.get());
        merge(lists, blankParts_, merged.orders);
        if (device_.runtime().takesPartsFromMemory)
            merged.parts = toDevice(road_.main(), std::vector(merged.orders.bytes.begin(), merged.orders.bytes.end()));
    }
    const auto enqueue = [&road = road_, &merged] { road.send(merged.orders, merged.parts.span()); };
    if (isNew || !tuningOf(device_).graphs) return enqueue();
    if (!merged.graph) merged.graph = road_.main().queue().capture(enqueue);
    merged.graph->launch();
}

void Convoy::receive(std::int64_t awaited) {
    try {
        while (!failure_ && !underWay_.empty() && (done_ < awaited || underWay_.front().end.done())) {
            Shipment& shipment = underWay_.front();
            if (done_ < awaited) shipment.end.wait();
            for (const Delivery& delivery : shipment.deliveries)
                std::memcpy(delivery.to, &shipment.incoming.span()[delivery.at], delivery.bytes);
            spare_.push_back(std::move(shipment));
            underWay_.pop_front();
            ++done_;
        }
    } catch (const Error&) {
        failure_ = std::current_exception();
    }
}

}  // namespace wavemd::gpu
