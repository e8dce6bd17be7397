#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "comm/ranks.hpp"
#include "gpu/buffer.hpp"

namespace wavemd::comm {

/// Elements of an array that go to a rank, or come from it.
struct Stretch {
    int rank;
    std::size_t first, count;
};

/// One stretch for each rank, end to end.
std::vector<Stretch> stretchesOf(std::span<const std::size_t> counts);
inline std::size_t endOf(std::span<const Stretch> stretches) {
    return stretches.empty() ? 0 : stretches.back().first + stretches.back().count;
}

/// What this rank has sent to others.
struct Traffic {
    std::int64_t rounds = 0, messages = 0, bytes = 0;
};

/// Moves device memory between ranks: directly if the MPI takes it, and through page-locked memory otherwise.
class Transfer {
public:
    Transfer(const Ranks& ranks, const gpu::Device& device);

    const Ranks& ranks() const { return ranks_; }
    bool isDirect() const { return direct_; }
    const Traffic& traffic() const { return traffic_; }

    /// For the next exchange. The stretches between two ranks pair up in their order.
    template <class T>
    void post(gpu::DeviceSpan<T> from, std::span<const Stretch> sends, gpu::DeviceSpan<T> to,
              std::span<const Stretch> receipts) {
        addParts(from.template viewAs<std::byte>(), sends, sizeof(T), outgoing_);
        addParts(to.template viewAs<std::byte>(), receipts, sizeof(T), incoming_);
    }
    /// Work for the stream of the next exchange: some that needs none of its messages, and some that takes them.
    void enqueueBeside(std::function<void()> work) { beside_.push_back(std::move(work)); }
    void enqueueAfter(std::function<void()> work) { after_.push_back(std::move(work)); }
    /// Waits for `stream`, and moves all that has been posted. It calls `meanwhile` while the messages travel.
    void exchange(gpu::Stream& stream, const std::function<void()>& meanwhile = {}, bool isAside = false);

    /// Both in one, while other streams have work.
    template <class T>
    void runAside(gpu::Stream& stream, gpu::DeviceSpan<T> from, std::span<const Stretch> sends, gpu::DeviceSpan<T> to,
                  std::span<const Stretch> receipts) {
        post(from, sends, to, receipts);
        exchange(stream, {}, true);
    }

private:
    using Bytes = gpu::DeviceSpan<std::byte>;
    struct Side {
        std::vector<Bytes> own, ofOthers;
        std::vector<Packet> packets;  // for each of `ofOthers`
        gpu::PinnedBuffer<std::byte> stage;
    };

    void addParts(Bytes memory, std::span<const Stretch> stretches, std::size_t width, Side& side) const;
    bool hasPackets() const { return !outgoing_.packets.empty() || !incoming_.packets.empty(); }
    void moveAll(gpu::Stream& stream, const std::function<void()>& meanwhile);

    const Ranks& ranks_;
    bool direct_;
    Side outgoing_, incoming_;
    std::vector<std::function<void()>> beside_, after_;
    Traffic traffic_;
};

template <class T>
std::vector<std::size_t> sizesOf(const std::vector<std::vector<T>>& lists) {
    std::vector<std::size_t> sizes(lists.size());
    std::ranges::transform(lists, sizes.begin(), &std::vector<T>::size);
    return sizes;
}

/// Exchanges one packet with each other rank.
void swapPackets(const Ranks& ranks, const std::function<Packet(int rank)>& packetTo,
                 const std::function<Packet(int rank)>& packetFrom);

/// Sends `counts[r]` to rank r, and returns what each rank has sent to this one.
std::vector<std::size_t> swapCounts(const Ranks& ranks, std::vector<std::size_t> counts);

/// The same for lists. It does not sleep.
template <class T>
std::vector<std::vector<T>> swapLists(const Ranks& ranks, std::vector<std::vector<T>> lists) {
    const std::vector<std::size_t> sizes = swapCounts(ranks, sizesOf(lists));
    std::vector<std::vector<T>> received(lists.size());
    swapPackets(
        ranks, [&](int rank) { return Packet{rank, lists[rank].data(), lists[rank].size() * sizeof(T)}; },
        [&](int rank) {
            received[rank].resize(sizes[rank]);
            return Packet{rank, received[rank].data(), sizes[rank] * sizeof(T)};
        });
    received[ranks.index()] = std::move(lists[ranks.index()]);
    return received;
}

}  // namespace wavemd::comm
