#include "instructions/memory_access.hpp"

#include <algorithm>
#include <cstring>

namespace simulator {
namespace {

using Space = MemoryAccess::Space;
using Action = MemoryAccess::Action;
using Addresses = std::array<Address, mostLanes>;

constexpr const char* asAddress = "is an address";

/// Memory that the lanes of an access may touch.
struct Place {
    std::byte* bytes;
    std::uint8_t* undefined;  // for each word; null in device memory, which holds only defined values
};

/// What the descriptor and the scalar offset of a buffer instruction add for each lane. They count for the whole wave.
Address bufferOffset(const MemoryAccess& access, const Wave& wave, Wide scalarOffset) {
    constexpr Address baseBits = (Address{1} << 48) - 1;
    const Address base = wave.readDefined({access.descriptor.first, 2}, asAddress) & baseBits;
    if (base != scratchBase + scratchWaveOffset) fail("the buffer is not the wave's scratch");
    return static_cast<Word>(scalarOffset) / wave.size;
}

void findAddresses(const MemoryAccess& access, Wave& wave, Addresses& addresses) {
    const Operand& scalar = access.scalarAddress;
    Address base =
        scalar.kind == Operand::Kind::scalar ? wave.readDefined(scalar.registers, asAddress) : scalar.constant;
    if (access.descriptor.count > 0) base = bufferOffset(access, wave, base);
    const Registers vector = access.vectorAddress.registers;
    wave.requireDefined(vector, wave.exec(), asAddress);
    addresses.fill(base);
    for (int word = 0; word < vector.count; ++word) {
        const Lanes& words = wave.vector(vector.first + word);
        for (int lane = 0; lane < mostLanes; ++lane) addresses[lane] += Address{words[lane]} << 32 * word;
    }
}

template <Space InSpace>
Place placeOf(const MemoryAccess& access, Wave& wave, int lane, Address address) {
    if constexpr (InSpace == Space::global) {
        return {wave.memory->at(address, access.bytes, access.action != Action::load), nullptr};
    } else {
        constexpr bool isLocal = InSpace == Space::local;
        ShadowedMemory& memory = isLocal ? *wave.local : wave.scratch;
        const std::size_t size = isLocal ? memory.size() : memory.size() / wave.size;
        const std::size_t offset = static_cast<Word>(address);
        if (offset + access.bytes > size) {
            fail("lane {} {} {} bytes at offset {}, outside {} of {} bytes", lane,
                 access.action == Action::load ? "reads" : "writes", access.bytes, static_cast<Int>(offset),
                 isLocal ? "an LDS" : "a scratch", size);
        }
        const std::size_t start = offset + (isLocal ? 0 : lane * size);
        return {reinterpret_cast<std::byte*>(memory.words.data()) + start, &memory.undefined[start / sizeof(Word)]};
    }
}

Wide joined(Wave& wave, Registers from, int lane) {
    return wave.vector(from.first)[lane] | (from.count > 1 ? Wide{wave.vector(from.first + 1)[lane]} << 32 : 0);
}

bool isUndefined(const Wave& wave, int number, int lane) { return (wave.undefinedLanes[number] >> lane & 1) != 0; }

void loadSmall(const MemoryAccess& access, Wave& wave, int to, int lane, Place place) {
    Int value = 0;
    std::memcpy(&value, place.bytes, access.bytes);
    if (access.signExtends) value = extractField(value, 0, 8 * access.bytes);
    const Word inside = ~Word{0} >> (32 - access.field.width) << access.field.shift;
    Word& word = wave.vector(to)[lane];
    word = (static_cast<Word>(value) << access.field.shift & inside) | (access.keepsOtherHalf ? word & ~inside : 0);
    const bool undefined =
        place.undefined != nullptr && *place.undefined != 0 && (!access.keepsOtherHalf || isUndefined(wave, to, lane));
    wave.markUndefined(to, Mask{1} << lane, undefined ? allLanes : 0);
}

void storeSmall(const MemoryAccess& access, Wave& wave, int from, int lane, Place place) {
    const Word value = wave.vector(from)[lane] >> access.field.shift;
    std::memcpy(place.bytes, &value, access.bytes);
    // A word counts as defined if a part of it is.
    if (place.undefined != nullptr && !isUndefined(wave, from, lane)) *place.undefined = 0;
}

void combineAtomically(const MemoryAccess& access, Wave& wave, int lane, Address address, Place place) {
    if (address % access.bytes != 0) fail("the atomic of lane {} is not aligned", lane);
    const Registers data = access.parts[0].data;
    Wide old = 0;
    std::memcpy(&old, place.bytes, access.bytes);
    const bool applies = access.expected.count == 0 || old == joined(wave, access.expected, lane);
    const Wide value = applies ? access.combine(old, joined(wave, data, lane)) : old;
    std::memcpy(place.bytes, &value, access.bytes);
    for (int word = 0; word < data.count; ++word) {
        const bool wasUndefined = place.undefined != nullptr && place.undefined[word] != 0;
        if (place.undefined != nullptr && isUndefined(wave, data.first + word, lane)) place.undefined[word] = 1;
        if (access.results.count == 0) continue;
        wave.vector(access.results.first + word)[lane] = static_cast<Word>(old >> 32 * word);
        wave.markUndefined(access.results.first + word, Mask{1} << lane, wasUndefined ? allLanes : 0);
    }
}

/// Moves whole words between the registers and memory.
template <Space InSpace>
void moveWords(const MemoryAccess& access, Wave& wave, const MemoryAccess::Part& part, Mask lanes,
               const Addresses& addresses) {
    std::array<Place, mostLanes> places;
    forEachLane(lanes,
                [&](int lane) { places[lane] = placeOf<InSpace>(access, wave, lane, addresses[lane] + part.offset); });
    for (int word = 0; word < part.data.count; ++word) {
        Lanes& words = wave.vector(part.data.first + word);
        Mask undefined = access.action == Action::load ? 0 : wave.undefinedLanes[part.data.first + word];
        if (access.action == Action::load) {
            forEachLane(lanes, [&](int lane) {
                std::memcpy(&words[lane], places[lane].bytes + word * sizeof(Word), sizeof(Word));
                if constexpr (InSpace != Space::global) undefined |= Mask{places[lane].undefined[word]} << lane;
            });
            wave.markUndefined(part.data.first + word, lanes, undefined);
        } else {
            forEachLane(lanes, [&](int lane) {
                std::memcpy(places[lane].bytes + word * sizeof(Word), &words[lane], sizeof(Word));
                if constexpr (InSpace != Space::global) places[lane].undefined[word] = undefined >> lane & 1;
            });
        }
    }
}

std::size_t linesTouched(const MemoryAccess& access, Mask lanes, const Addresses& addresses) {
    constexpr Address lineBytes = 64;
    std::array<Address, std::size_t{2} * mostLanes> lines;
    auto* end = lines.begin();
    forEachLane(lanes, [&](int lane) {
        const Address start = addresses[lane] + access.parts[0].offset;
        for (const Address line : {start / lineBytes, (start + access.bytes - 1) / lineBytes}) {
            if (end == lines.begin() || end[-1] != line) *end++ = line;
        }
    });
    std::sort(lines.begin(), end);
    return std::unique(lines.begin(), end) - lines.begin();
}

void count(const MemoryAccess& access, const Wave& wave, Space space, Mask lanes, const Addresses& addresses) {
    Counts& counts = *wave.counts;
    const std::uint64_t active = std::popcount(lanes);
    const std::uint64_t bytes = active * access.bytes * access.partCount;
    const bool isAtomic = access.action == Action::atomic;
    if (isAtomic) (space == Space::global ? counts.atomics : counts.localAtomics) += active;
    if (access.expected.count > 0) counts.compareAndSwaps += active;
    if (space != Space::global) {
        (space == Space::local ? counts.localBytes : counts.scratchBytes) += bytes;
        return;
    }
    (access.action == Action::load ? counts.bytesRead : counts.bytesWritten) += bytes;
    if (wave.countsTransactions)
        (isAtomic ? counts.atomicTransactions : counts.transactions) += linesTouched(access, lanes, addresses);
}

template <Space InSpace>
void perform(const MemoryAccess& access, Wave& wave, Mask lanes, const Addresses& addresses) {
    count(access, wave, InSpace, lanes, addresses);
    wave.requireDefined(access.expected, lanes, "decides a compare-and-swap");
    for (int index = 0; index < access.partCount; ++index) {
        const MemoryAccess::Part& part = access.parts[index];
        if (InSpace == Space::global && access.action != Action::load)
            wave.requireDefined(part.data, lanes, "reaches memory");
        if (access.action != Action::atomic && access.bytes >= 4) {
            moveWords<InSpace>(access, wave, part, lanes, addresses);
            continue;
        }
        forEachLane(lanes, [&](int lane) {
            const Address address = addresses[lane] + part.offset;
            const Place place = placeOf<InSpace>(access, wave, lane, address);
            if (access.action == Action::atomic) return combineAtomically(access, wave, lane, address, place);
            (access.action == Action::load ? loadSmall : storeSmall)(access, wave, part.data.first, lane, place);
        });
    }
}

/// A flat address lies in the LDS or in scratch by its upper word, before the instruction's offset is added.
Mask lanesInAperture(Word aperture, Mask lanes, const Addresses& addresses) {
    Mask inside = 0;
    for (int lane = 0; lane < mostLanes; ++lane) inside |= Mask{addresses[lane] >> 32 == aperture} << lane;
    return inside & lanes;
}

}  // namespace

void MemoryAccess::operator()(Wave& wave) const {
    const Mask exec = wave.exec();
    Addresses addresses;
    findAddresses(*this, wave, addresses);
    const bool isFlat = space == Space::flat;
    const Mask inLocal = isFlat ? lanesInAperture(localAperture, exec, addresses) : space == Space::local ? exec : 0;
    const Mask inScratch = isFlat                    ? lanesInAperture(scratchAperture, exec, addresses)
                           : space == Space::scratch ? exec
                                                     : 0;
    const Mask inGlobal = exec & ~inLocal & ~inScratch;

    // The results take the slower way if they come by both.
    const bool isOnlyLocal = space == Space::local || (inLocal != 0 && inLocal == exec);
    const bool countsOnBoth = isFlat && countsInOrder;
    if (isOnlyLocal || inLocal != 0 || countsOnBoth) {
        wave.scoreboard.issue(Scoreboard::local, {isOnlyLocal ? results : Registers{}, inLocal != 0, wave.executed});
    }
    if ((!isOnlyLocal || countsOnBoth) && (results.count > 0 || !countsInOrder)) {
        wave.scoreboard.issue(Scoreboard::vectorMemory, {isOnlyLocal ? Registers{} : results, false, wave.executed});
    }

    if (countsInOrder && results.count == 0 && inGlobal != 0) wave.hasUnfinishedStores = true;

    if (action == Action::atomic) flushDenormals(bytes == 4);
    if (inGlobal != 0) perform<Space::global>(*this, wave, inGlobal, addresses);
    if (inLocal != 0) perform<Space::local>(*this, wave, inLocal, addresses);
    if (inScratch != 0) perform<Space::scratch>(*this, wave, inScratch, addresses);
}

}  // namespace simulator
