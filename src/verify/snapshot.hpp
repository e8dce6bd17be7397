#pragma once

#include <cstddef>
#include <vector>

#include "gpu/runtime.hpp"

namespace wavemd::verify {

/// A buffer that the arguments of a launch point into.
struct Operand {
    std::byte* address;
    std::size_t bytes;
    std::vector<std::size_t> pointerOffsets;  // where the arguments hold such a pointer
};

/// Finds them by looking at each word of the arguments, so a new kernel needs no description.
std::vector<Operand> operandsOf(const gpu::Runtime& runtime, const gpu::Launch& launch);

/// A copy on the host of all that a launch can read and write.
class Snapshot {
public:
    /// Waits for the device.
    Snapshot(gpu::Stream& stream, const gpu::Launch& launch);

    const std::vector<Operand>& operands() const { return operands_; }
    std::span<std::byte> contents(std::size_t operand) const { return copies_[operand].span(); }

    /// Runs the host compiler's build of the kernel on this copy.
    void emulate(gpu::Stream& emulator) const;
    void writeBack(gpu::Stream& stream) const;

private:
    gpu::Launch launch_;
    std::vector<Operand> operands_;
    std::vector<gpu::PinnedBuffer<std::byte>> copies_;
};

}  // namespace wavemd::verify
