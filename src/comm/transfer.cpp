#include "comm/transfer.hpp"

#include <numeric>
#include <utility>

#include "gpu/runtime.hpp"

namespace wavemd::comm {
namespace {

std::size_t bytesOf(std::span<const Packet> packets) {
    return std::transform_reduce(packets.begin(), packets.end(), std::size_t{0}, std::plus(),
                                 std::mem_fn(&Packet::size));
}

std::span<std::byte> viewOf(const Packet& packet) { return {static_cast<std::byte*>(packet.bytes), packet.size}; }

void pointIntoStage(gpu::Device& device, gpu::PinnedBuffer<std::byte>& stage, std::span<Packet> packets) {
    if (const std::size_t bytes = bytesOf(packets); stage.span().size() < bytes) stage = {device, bytes + bytes / 4};
    std::byte* next = stage.span().data();
    for (Packet& packet : packets) packet.bytes = std::exchange(next, next + packet.size);
}

}  // namespace

std::vector<Stretch> stretchesOf(std::span<const std::size_t> counts) {
    std::vector<Stretch> stretches;
    for (int rank = 0; rank < std::ssize(counts); ++rank) stretches.push_back({rank, endOf(stretches), counts[rank]});
    return stretches;
}

// The emulators take the way of a GPU that the MPI does not know.
Transfer::Transfer(const Ranks& ranks, const gpu::Device& device)
    : ranks_(ranks),
      direct_(device.properties().kind == gpu::DeviceKind::cpu ||
              (device.properties().kind == gpu::DeviceKind::gpu && ranks.takesMemoryOf(gpu::gpuBuild().platform))) {}

void Transfer::addParts(Bytes memory, std::span<const Stretch> stretches, std::size_t width, Side& side) const {
    for (const Stretch& each : stretches) {
        const Bytes part = memory.subspan(each.first * width, each.count * width);
        if (each.rank == ranks_.index()) {
            side.own.push_back(part);
        } else if (!part.empty()) {
            side.ofOthers.push_back(part);
            side.packets.push_back({each.rank, gpu::detail::SpanAccess::pointer(part), part.size()});
        }
    }
}

void Transfer::exchange(gpu::Stream& stream, const std::function<void()>& meanwhile, bool isAside) {
    stream.synchronize();
    for (std::size_t k = 0; k < outgoing_.own.size(); ++k) gpu::copy(stream, outgoing_.own[k], incoming_.own[k]);
    for (const std::function<void()>& work : std::exchange(beside_, {})) work();
    ranks_.inRound({.sends = outgoing_.packets, .isAside = isAside}, [&] { moveAll(stream, meanwhile); });
    if (hasPackets()) ++traffic_.rounds;
    traffic_.messages += std::ssize(outgoing_.packets);
    traffic_.bytes += static_cast<std::int64_t>(bytesOf(outgoing_.packets));
    for (Side* side : {&outgoing_, &incoming_}) *side = {.stage = std::move(side->stage)};
    for (const std::function<void()>& work : std::exchange(after_, {})) work();
}

void Transfer::moveAll(gpu::Stream& stream, const std::function<void()>& meanwhile) {
    const bool isStaged = !direct_ && hasPackets();
    if (isStaged) {
        for (Side* side : {&outgoing_, &incoming_}) pointIntoStage(stream.device(), side->stage, side->packets);
        for (std::size_t k = 0; k < outgoing_.packets.size(); ++k)
            gpu::download(stream, outgoing_.ofOthers[k], viewOf(outgoing_.packets[k]));
        stream.synchronize();
    }
    ranks_.startMessages(outgoing_.packets, incoming_.packets);
    if (meanwhile) meanwhile();
    ranks_.finishMessages();
    if (!isStaged) return;
    for (std::size_t k = 0; k < incoming_.packets.size(); ++k)
        gpu::upload(stream, viewOf(incoming_.packets[k]), incoming_.ofOthers[k]);
    stream.synchronize();  // another stream may be the next to use the stage
}

void swapPackets(const Ranks& ranks, const std::function<Packet(int rank)>& packetTo,
                 const std::function<Packet(int rank)>& packetFrom) {
    std::vector<Packet> sends;
    std::vector<Packet> receipts;
    for (int rank = 0; rank < ranks.count(); ++rank) {
        if (rank == ranks.index()) continue;
        sends.push_back(packetTo(rank));
        receipts.push_back(packetFrom(rank));
    }
    ranks.inRound({.sends = sends}, [&] {
        ranks.startMessages(sends, receipts);
        ranks.finishMessages();
    });
}

std::vector<std::size_t> swapCounts(const Ranks& ranks, std::vector<std::size_t> counts) {
    std::vector<std::size_t> received = counts;
    swapPackets(
        ranks, [&](int rank) { return Packet{rank, &counts[rank], sizeof(std::size_t)}; },
        [&](int rank) { return Packet{rank, &received[rank], sizeof(std::size_t)}; });
    return received;
}

}  // namespace wavemd::comm
