#pragma once

// What a kernel finds when it starts: its arguments, the dispatch packet and the first registers.

#include "loader/code_object.hpp"

namespace simulator {

using Extent = std::array<Word, 3>;

inline std::size_t volumeOf(const Extent& extent) { return std::size_t{extent[0]} * extent[1] * extent[2]; }

class Launch {
public:
    /// `segment` holds the arguments, but for the hidden ones.
    Launch(const Kernel& kernel, const Card& card, DeviceMemory& memory, Extent grid, Extent block,
           Word dynamicLocalBytes, std::vector<std::byte> segment);
    Launch(const Launch&) = delete;
    Launch& operator=(const Launch&) = delete;
    ~Launch();

    const Kernel& kernel() const { return kernel_; }
    std::size_t blockCount() const { return volumeOf(grid_); }
    std::size_t wavesPerBlock() const { return (volumeOf(block_) + card_.waveSize() - 1) / card_.waveSize(); }
    Word localBytes() const { return kernel_.descriptor.localBytes + dynamicLocalBytes_; }

    void start(Wave& wave, std::size_t block, std::size_t waveInBlock) const;

private:
    std::uint64_t hiddenArgument(const std::string& kind) const;
    void setScalars(Wave& wave, std::size_t block) const;
    void setThreadIndices(Wave& wave, std::size_t firstThread) const;
    int vectorRegisterCount() const;

    const Kernel& kernel_;
    const Card& card_;
    DeviceMemory& memory_;
    Extent grid_, block_;
    Word dynamicLocalBytes_;
    Address arguments_, packet_;
};

}  // namespace simulator
