#pragma once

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

    /// Waits for `stream`, and returns when `to` holds all. The stretches between two ranks pair up in their order.
    template <class T>
    void run(gpu::Stream& stream, gpu::DeviceSpan<T> from, std::span<const Stretch> sends, gpu::DeviceSpan<T> to,
             std::span<const Stretch> receipts) {
        move(stream, {from.template viewAs<std::byte>(), sends}, {to.template viewAs<std::byte>(), receipts},
             sizeof(T));
    }

private:
    struct Side {
        gpu::DeviceSpan<std::byte> memory;
        std::span<const Stretch> stretches;
    };

    void move(gpu::Stream& stream, const Side& from, const Side& to, std::size_t width);
    std::vector<Packet> packetsOf(gpu::Device& device, const Side& side, std::size_t width,
                                  gpu::PinnedBuffer<std::byte>& stage) const;

    const Ranks& ranks_;
    bool direct_;
    gpu::PinnedBuffer<std::byte> outgoing_, incoming_;
    Traffic traffic_;
};

/// Sends `lists[r]` to rank r, and returns what each rank has sent to this one. It does not sleep.
template <class T>
std::vector<std::vector<T>> swapLists(const Ranks& ranks, std::vector<std::vector<T>> lists) {
    const std::size_t count = ranks.count();
    const int own = ranks.index();
    std::vector<std::size_t> sizesOut(count);
    std::vector<std::size_t> sizesIn(count);
    std::vector<std::vector<T>> received(count);
    const auto exchange = [&](const auto& packetTo, const auto& packetFrom) {
        std::vector<Packet> sends;
        std::vector<Packet> receipts;
        for (int rank = 0; rank < ranks.count(); ++rank) {
            if (rank == own) continue;
            sends.push_back(packetTo(rank));
            receipts.push_back(packetFrom(rank));
        }
        ranks.startMessages(sends, receipts);
        ranks.finishMessages();
    };
    for (std::size_t rank = 0; rank < count; ++rank) sizesOut[rank] = lists[rank].size();
    exchange([&](int rank) { return Packet{rank, &sizesOut[rank], sizeof(std::size_t)}; },
             [&](int rank) { return Packet{rank, &sizesIn[rank], sizeof(std::size_t)}; });
    for (std::size_t rank = 0; rank < count; ++rank) received[rank].resize(sizesIn[rank]);
    exchange([&](int rank) { return Packet{rank, lists[rank].data(), sizesOut[rank] * sizeof(T)}; },
             [&](int rank) { return Packet{rank, received[rank].data(), sizesIn[rank] * sizeof(T)}; });
    received[own] = std::move(lists[own]);
    return received;
}

}  // namespace wavemd::comm
