#include "comm/transfer.hpp"

#include <algorithm>

#include "gpu/runtime.hpp"

namespace wavemd::comm {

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

std::vector<Packet> Transfer::packetsOf(gpu::Device& device, const Side& side, std::size_t width,
                                        gpu::PinnedBuffer<std::byte>& stage) const {
    if (!direct_ && stage.span().size() < side.memory.size())
        stage = {device, side.memory.size() + side.memory.size() / 4};
    std::byte* start = direct_ ? gpu::detail::SpanAccess::pointer(side.memory) : stage.span().data();
    std::vector<Packet> packets;
    for (const Stretch& each : side.stretches) {
        if (each.rank != ranks_.index() && each.count > 0)
            packets.push_back({each.rank, start + each.first * width, each.count * width});
    }
    return packets;
}

void Transfer::move(gpu::Stream& stream, const Side& from, const Side& to, std::size_t width) {
    const std::vector<Packet> sends = packetsOf(stream.device(), from, width, outgoing_);
    const std::vector<Packet> receipts = packetsOf(stream.device(), to, width, incoming_);
    const auto hostPart = [](const Packet& packet) {
        return std::span(static_cast<std::byte*>(packet.bytes), packet.size);
    };
    const auto devicePart = [](const Packet& packet, const Side& side, const gpu::PinnedBuffer<std::byte>& stage) {
        return side.memory.subspan(static_cast<std::byte*>(packet.bytes) - stage.span().data(), packet.size);
    };
    for (const Packet& packet : sends) {
        if (!direct_) gpu::download(stream, devicePart(packet, from, outgoing_), hostPart(packet));
        traffic_.bytes += static_cast<std::int64_t>(packet.size);
    }
    const bool travels = !sends.empty() || !receipts.empty();
    if (travels) stream.synchronize();
    ranks_.startMessages(sends, receipts);
    auto target = to.stretches.begin();
    for (const Stretch& each : from.stretches) {
        if (each.rank != ranks_.index()) continue;
        target = std::ranges::find(target, to.stretches.end(), each.rank, &Stretch::rank);
        gpu::copy(stream, from.memory.subspan(each.first * width, each.count * width),
                  to.memory.subspan(target++->first * width, each.count * width));
    }
    if (!travels) return;
    ranks_.finishMessages();
    ++traffic_.rounds;
    traffic_.messages += std::ssize(sends);
    if (direct_) return;
    for (const Packet& packet : receipts) gpu::upload(stream, hostPart(packet), devicePart(packet, to, incoming_));
    stream.synchronize();  // another stream may be the next to use the stage
}

}  // namespace wavemd::comm
