#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "machine/fault.hpp"

namespace simulator {

using Word = std::uint32_t;
using Address = std::uint64_t;

/// The upper words of the flat addresses of LDS and of scratch.
inline constexpr Word localAperture = 0x1'0000;
inline constexpr Word scratchAperture = 0x2'0000;

/// The card's memory. Its addresses mean nothing to the host and are never reused. The middle of each allocation lies
/// at a multiple of 2^32, so that a lost carry leads outside.
class DeviceMemory {
public:
    static constexpr std::size_t capacity = std::size_t{8} << 30;

    /// Gives 0 if there is no room.
    Address allocate(std::size_t bytes);
    /// False if no allocation starts there.
    bool release(Address address);
    void makeReadOnly(Address address) { allocations_[slotOf(address)].writable = false; }

    /// Null unless one allocation holds all of these bytes.
    std::byte* find(Address address, std::size_t bytes, bool writes) {
        if (slotOf(address) >= allocations_.size()) return nullptr;
        Allocation& allocation = allocations_[slotOf(address)];
        const std::size_t offset = address - allocation.start;
        const std::size_t size = allocation.bytes.size();
        if (offset > size || bytes > size - offset || (writes && !allocation.writable)) return nullptr;
        return allocation.bytes.data() + offset;
    }

    std::byte* at(Address address, std::size_t bytes, bool writes) {
        std::byte* found = find(address, bytes, writes);
        if (found == nullptr) refuse(address, bytes, writes);
        return found;
    }

private:
    struct Allocation {
        Address start;
        std::vector<std::byte> bytes;
        bool writable;
    };
    static constexpr Address firstAddress = Address{1} << 52;
    static constexpr int slotBits = 34;

    static std::size_t slotOf(Address address) { return (address - firstAddress) >> slotBits; }
    [[noreturn]] void refuse(Address address, std::size_t bytes, bool writes);

    std::vector<Allocation> allocations_;
    std::size_t bytesInUse_ = 0;
};

/// LDS or scratch. It starts undefined, and hands on what is undefined in the values that it is given.
struct ShadowedMemory {
    std::vector<Word> words;
    std::vector<std::uint8_t> undefined;  // for each word

    void reset(std::size_t bytes) {
        words.resize((bytes + sizeof(Word) - 1) / sizeof(Word));
        undefined.assign(words.size(), 1);
    }
    std::size_t size() const { return words.size() * sizeof(Word); }
};

}  // namespace simulator
