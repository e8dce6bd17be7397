#include "machine/memory.hpp"

namespace simulator {

Address DeviceMemory::allocate(std::size_t bytes) {
    constexpr std::size_t alignment = 256;
    constexpr std::byte leftOver{0xCD};
    if (bytes > capacity - bytesInUse_) return 0;
    const Address middle = firstAddress + ((2 * allocations_.size() + 1) << (slotBits - 1));
    allocations_.push_back({middle - bytes / 2 / alignment * alignment, std::vector(bytes, leftOver), true});
    bytesInUse_ += bytes;
    return allocations_.back().start;
}

bool DeviceMemory::release(Address address) {
    if (slotOf(address) >= allocations_.size() || allocations_[slotOf(address)].start != address) return false;
    bytesInUse_ -= allocations_[slotOf(address)].bytes.size();
    allocations_[slotOf(address)] = {};
    return true;
}

void DeviceMemory::refuse(Address address, std::size_t bytes, bool writes) {
    const char* verb = writes ? "writes" : "reads";
    if (slotOf(address) >= allocations_.size() || allocations_[slotOf(address)].start == 0) {
        fail("it {} {} bytes at {:#x}, outside any allocation", verb, bytes, address);
    }
    if (find(address, bytes, false) != nullptr) fail("it writes to code, constants or arguments at {:#x}", address);
    const Allocation& nearest = allocations_[slotOf(address)];
    fail("it {} {} bytes at offset {}, outside an allocation of {} bytes", verb, bytes,
         static_cast<std::int64_t>(address - nearest.start), nearest.bytes.size());
}

}  // namespace simulator
