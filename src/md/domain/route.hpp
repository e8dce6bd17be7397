#pragma once

#include "comm/transfer.hpp"
#include "md/atoms/atoms.hpp"

namespace wavemd::md {

/// The way of some atoms from their homes to other ranks' slots: positions go out, and forces come back. What is posted
/// can be taken after the next Transfer::exchange().
class Route {
public:
    explicit Route(comm::Transfer& transfer) : transfer_(transfer) {}

    /// So many atoms go to each rank, and come from it. The caller fills in the home slots that it returns, and
    /// slots().
    gpu::DeviceSpan<int> lay(gpu::Device& device, std::span<const std::size_t> leaving,
                             std::span<const std::size_t> coming);
    std::size_t atomsComing() const { return in_.size(); }
    /// Of the atoms that come, rank by rank, and of any more up to `count`.
    gpu::DeviceSpan<int> slots(gpu::Device& device, std::size_t count) { return gpu::roomFor(device, slots_, count); }

    /// A value for each atom.
    template <class T>
    void post(gpu::DeviceSpan<T> from, gpu::DeviceSpan<T> to) {
        transfer_.post(from, leaving_, to, coming_);
    }
    void postPositions(gpu::Stream& stream, const AtomsView& home);
    gpu::DeviceSpan<const Float3> positions() const { return in_; }
    void takePositions(gpu::Stream& stream, const AtomsView& to);
    /// Leaves no force on the slots of the atoms that came.
    void postForces(gpu::Stream& stream, const ForceSums& from);
    void takeForces(gpu::Stream& stream, const ForceSums& home);

private:
    comm::Transfer& transfer_;
    std::vector<comm::Stretch> leaving_, coming_;
    gpu::DeviceBuffer<int> homeSlots_, slots_;
    gpu::DeviceBuffer<Float3> outRoom_, inRoom_;
    gpu::DeviceSpan<Float3> out_, in_;
};

}  // namespace wavemd::md
