#pragma once

#include <cstdint>
#include <vector>

#include "gpu/buffer.hpp"
#include "md/atoms/fault.hpp"

namespace wavemd::md {

/// The words of one array, and the place of their copy.
struct KeptPart {
    gpu::DeviceSpan<std::uint32_t> live;
    std::size_t firstWord;
};

/// One item every `items`-th word of each part.
struct KeepParts {
    gpu::DeviceSpan<const KeptPart> parts;
    gpu::DeviceSpan<std::uint32_t> copy;
    gpu::DeviceSpan<const Fault> fault;
    int items;
};

/// A copy on the device of all that a step starts from, to go back to.
class KeptStep {
public:
    using Words = gpu::DeviceSpan<std::uint32_t>;

    KeptStep(gpu::Stream& stream, const std::vector<Words>& arrays, gpu::DeviceSpan<const Fault> fault);

    /// Leaves the last copy as it is after a fault, or if an atom has outrun the list, which the host may not know yet.
    void keep(gpu::Stream& stream) const;
    void goBack(gpu::Stream& stream) const;

private:
    std::vector<KeptPart> parts_;
    gpu::DeviceBuffer<KeptPart> partsOnDevice_;
    gpu::DeviceBuffer<std::uint32_t> copy_;
    KeepParts keeping_{};
};

}  // namespace wavemd::md
