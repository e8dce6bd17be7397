#include "loader/launch.hpp"

#include <cstring>

#include "instructions/bits.hpp"

namespace simulator {
namespace {

/// hsa_kernel_dispatch_packet_t
struct DispatchPacket {
    std::uint16_t header, dimensions;
    std::array<std::uint16_t, 4> block;
    Extent threads;
    Word scratchBytes, localBytes;
    std::array<Address, 4> pointers;
};

Extent coordinatesOf(std::size_t index, const Extent& extent) {
    return {static_cast<Word>(index % extent[0]), static_cast<Word>(index / extent[0] % extent[1]),
            static_cast<Word>(index / extent[0] / extent[1])};
}

Address placeConstants(DeviceMemory& memory, const void* values, std::size_t bytes) {
    const Address address = memory.allocate(bytes);
    std::memcpy(memory.at(address, bytes, true), values, bytes);
    memory.makeReadOnly(address);
    return address;
}

bool hasBit(Word word, int bit) { return (word >> bit & 1) != 0; }

}  // namespace

Launch::Launch(const Kernel& kernel, const Card& card, DeviceMemory& memory, Extent grid, Extent block,
               Word dynamicLocalBytes, std::vector<std::byte> segment)
    : kernel_(kernel), card_(card), memory_(memory), grid_(grid), block_(block), dynamicLocalBytes_(dynamicLocalBytes) {
    constexpr int wave32Bit = 10;
    if (hasBit(kernel.descriptor.properties, wave32Bit) != (card.waveSize() == 32) ||
        kernel.descriptor.preloadedArguments != 0) {
        fail("kernel {} has the other wave size, or preloads its arguments; neither is simulated", kernel.symbol);
    }
    // Compilers round a load of the last arguments up to a power of two.
    constexpr std::size_t widestLoad = 64;
    segment.resize(segment.size() + widestLoad);
    for (const Kernel::Argument& argument : kernel.arguments) {
        if (!argument.isHidden()) continue;
        const std::uint64_t hidden = hiddenArgument(argument.kind);
        std::memcpy(&segment[argument.offset], &hidden, argument.bytes);
    }
    arguments_ = placeConstants(memory, segment.data(), segment.size());
    DispatchPacket packet{.dimensions = 3,
                          .scratchBytes = kernel.descriptor.scratchBytes,
                          .localBytes = localBytes(),
                          .pointers = {0, arguments_}};
    for (int axis = 0; axis < 3; ++axis) {
        packet.block[axis] = static_cast<std::uint16_t>(block[axis]);
        packet.threads[axis] = grid[axis] * block[axis];
    }
    packet_ = placeConstants(memory, &packet, sizeof(packet));
}

Launch::~Launch() {
    memory_.release(arguments_);
    memory_.release(packet_);
}

std::uint64_t Launch::hiddenArgument(const std::string& kind) const {
    if (kind.starts_with("hidden_block_count_")) return grid_.at(kind.back() - 'x');
    if (kind.starts_with("hidden_group_size_")) return block_.at(kind.back() - 'x');
    if (kind == "hidden_dynamic_lds_size") return dynamicLocalBytes_;
    return kind == "hidden_grid_dims" ? 3 : 0;
}

int Launch::vectorRegisterCount() const {
    const KernelDescriptor& descriptor = kernel_.descriptor;
    if (card_.unifiedRegisters) return 4 * static_cast<int>(extractField(descriptor.resources3, 0, 6) + 1);
    return (card_.waveSize() == 32 ? 8 : 4) * static_cast<int>(extractField(descriptor.resources1, 0, 6) + 1);
}

void Launch::setScalars(Wave& wave, std::size_t block) const {
    const KernelDescriptor& descriptor = kernel_.descriptor;
    int next = 0;
    const auto give = [&](bool isWanted, int words, std::uint64_t value) {
        if (isWanted) wave.write({std::exchange(next, next + words), words}, {value});
    };
    give(hasBit(descriptor.properties, 0), 2, scratchBase);
    give(hasBit(descriptor.properties, 0), 2, 0);
    give(hasBit(descriptor.properties, 1), 2, packet_);
    give(hasBit(descriptor.properties, 2), 2, 0);  // the queue, which kernels do not read on these cards
    give(hasBit(descriptor.properties, 3), 2, arguments_);
    give(hasBit(descriptor.properties, 4), 2, 0);  // the number of the dispatch
    give(hasBit(descriptor.properties, 5), 2, scratchBase);
    give(hasBit(descriptor.properties, 6), 1, descriptor.scratchBytes);
    next = static_cast<int>(extractField(descriptor.resources2, 1, 5));
    const Extent index = coordinatesOf(block, grid_);
    for (int axis = 0; axis < 3; ++axis) give(hasBit(descriptor.resources2, 7 + axis), 1, index[axis]);
    give(hasBit(descriptor.resources2, 10), 1, 0);
    give(hasBit(descriptor.resources2, 0) && hasBit(descriptor.properties, 0), 1, scratchWaveOffset);
}

void Launch::setThreadIndices(Wave& wave, std::size_t firstThread) const {
    const Word axes = extractField(kernel_.descriptor.resources2, 11, 2) + 1;
    const int lanes = static_cast<int>(std::min<std::size_t>(wave.size, volumeOf(block_) - firstThread));
    const Mask exec = allLanes >> (mostLanes - lanes);
    wave.write({reg::exec, 2}, {exec});
    for (int lane = 0; lane < lanes; ++lane) {
        const Extent index = coordinatesOf(firstThread + lane, block_);
        wave.vectors[0][lane] = 0;
        for (Word axis = 0; axis < axes; ++axis) {
            if (card_.packsThreadIndices()) {
                wave.vectors[0][lane] |= index[axis] << 10 * axis;
            } else {
                wave.vectors[axis][lane] = index[axis];
            }
        }
    }
    std::fill_n(&wave.undefinedLanes[reg::firstVector], card_.packsThreadIndices() ? 1 : axes, ~exec);
}

void Launch::start(Wave& wave, std::size_t block, std::size_t waveInBlock) const {
    constexpr int dynamicStackBit = 11;
    constexpr Word stackBytes = 1024;  // the default of hipLimitStackSize
    const KernelDescriptor& descriptor = kernel_.descriptor;
    wave.state = Wave::State::running;
    wave.size = card_.waveSize();
    wave.next = kernel_.entry;
    wave.executed = 0;
    wave.mode = extractField(descriptor.resources1, 12, 8);
    wave.indexedOperands = 0;
    wave.hasUnfinishedStores = false;
    wave.memory = &memory_;
    const Word scratchBytes =
        std::max(descriptor.scratchBytes, hasBit(descriptor.properties, dynamicStackBit) ? stackBytes : 0);
    wave.scratch.reset(std::size_t{(scratchBytes + 3) / 4} * 4 * wave.size);
    wave.scoreboard.reset(vectorRegisterCount());
    wave.undefinedBits.fill(~Word{0});
    wave.undefinedBits[reg::scc] = 1;
    wave.scalars[reg::scc] = 0;
    wave.undefinedLanes.fill(allLanes);
    wave.spilledUndefinedBits.clear();
    setThreadIndices(wave, waveInBlock * wave.size);
    setScalars(wave, block);
}

}  // namespace simulator
