#include "verify/snapshot.hpp"

#include <algorithm>
#include <cstring>

namespace wavemd::verify {
namespace {

std::byte* pointerAt(const void* arguments, std::size_t offset) {
    std::byte* pointer = nullptr;
    std::memcpy(&pointer, static_cast<const std::byte*>(arguments) + offset, sizeof(pointer));
    return pointer;
}

}  // namespace

std::vector<Operand> operandsOf(const gpu::Runtime& runtime, const gpu::Launch& launch) {
    std::vector<Operand> operands;
    for (std::size_t offset = 0; offset + sizeof(void*) <= launch.kernel->argumentBytes; offset += sizeof(void*)) {
        std::byte* pointer = pointerAt(launch.arguments, offset);
        const auto after = runtime.buffers().upper_bound(pointer);
        if (after == runtime.buffers().begin()) continue;
        const auto& [address, bytes] = *std::prev(after);
        if (std::less<>()(address + bytes, pointer)) continue;
        auto known = std::ranges::find(operands, address, &Operand::address);
        if (known == operands.end()) known = operands.insert(known, {address, bytes});
        known->pointerOffsets.push_back(offset);
    }
    return operands;
}

Snapshot::Snapshot(gpu::Stream& stream, const gpu::Launch& launch)
    : launch_(launch), operands_(operandsOf(stream.device().runtime(), launch)) {
    stream.device().runtime().synchronize();
    for (const Operand& operand : operands_) {
        const std::span<std::byte> copy = copies_.emplace_back(stream.device(), operand.bytes).span();
        stream.queue().copy(gpu::detail::Direction::toHost, operand.address, copy.data(), operand.bytes);
    }
    stream.synchronize();
}

void Snapshot::emulate(gpu::Stream& emulator) const {
    struct alignas(64) Line {
        std::array<std::byte, 64> bytes;
    };
    std::vector<Line> storage(launch_.kernel->argumentBytes / sizeof(Line) + 1);
    auto* arguments = reinterpret_cast<std::byte*>(storage.data());
    std::memcpy(arguments, launch_.arguments, launch_.kernel->argumentBytes);
    for (std::size_t i = 0; i < operands_.size(); ++i) {
        for (const std::size_t offset : operands_[i].pointerOffsets) {
            const std::byte* moved = contents(i).data() + (pointerAt(arguments, offset) - operands_[i].address);
            std::memcpy(arguments + offset, &moved, sizeof(moved));
        }
    }
    gpu::Launch onCopy = launch_;
    onCopy.arguments = arguments;
    emulator.queue().launch(onCopy);
}

void Snapshot::writeBack(gpu::Stream& stream) const {
    for (std::size_t i = 0; i < operands_.size(); ++i) {
        stream.queue().copy(gpu::detail::Direction::toDevice, contents(i).data(), operands_[i].address,
                            operands_[i].bytes);
    }
    stream.synchronize();
}

}  // namespace wavemd::verify
