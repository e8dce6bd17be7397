#pragma once

#include "comm/transfer.hpp"
#include "md/atoms/atoms.hpp"

namespace wavemd::md {

/// The way of some atoms from their homes to other ranks' slots: positions go out, and forces come back.
class Route {
public:
    explicit Route(comm::Transfer& transfer) : transfer_(transfer) {}

    /// `homeSlots[r]` go to rank r, and `counts[r]` atoms come from it. `spare` more slots follow theirs.
    void lay(gpu::Stream& stream, const std::vector<std::vector<int>>& homeSlots, std::span<const std::size_t> counts,
             std::size_t spare = 0);
    /// Of the atoms that come, rank by rank. Whoever lays the route fills them in.
    gpu::DeviceSpan<int> slots() const { return slots_; }

    /// Returns the positions that have come.
    gpu::DeviceSpan<const Float3> fetchPositions(gpu::Stream& stream, const AtomsView& home);
    void sendPositions(gpu::Stream& stream, const AtomsView& home, const AtomsView& to);
    /// Leaves no force on the slots of the atoms that came.
    void returnForces(gpu::Stream& stream, const ForceSums& from, const ForceSums& home);

private:
    comm::Transfer& transfer_;
    std::vector<comm::Stretch> leaving_, coming_;
    gpu::DeviceBuffer<int> homeSlotRoom_, slotRoom_;
    gpu::DeviceBuffer<Float3> outRoom_, inRoom_;
    gpu::DeviceSpan<int> homeSlots_, slots_;
    gpu::DeviceSpan<Float3> out_, in_;
};

}  // namespace wavemd::md
