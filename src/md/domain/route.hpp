#pragma once

#include "comm/transfer.hpp"
#include "md/domain/kernels.hpp"

namespace wavemd::md {

/// The way of some atoms from their homes to the slots of any rank: positions go out, and forces come back. What is
/// posted arrives with the next Transfer::exchange() on the same stream.
class Route {
public:
    explicit Route(comm::Transfer& transfer) : transfer_(transfer) {}

    /// So many atoms go to each rank, and come from it. The caller fills in the home slots that it returns, and
    /// slots().
    gpu::DeviceSpan<int> lay(gpu::Device& device, std::span<const std::size_t> leaving,
                             std::span<const std::size_t> coming);
    std::size_t atomsComing() const { return in_.vectors.size(); }
    /// Of the atoms that come, rank by rank, and of any more up to `count`.
    gpu::DeviceSpan<int> slots(gpu::Device& device, std::size_t count) {
        return gpu::roomFor(device, in_.slots, count);
    }

    /// For atoms that have no slots yet. Returns where their positions will be.
    gpu::DeviceSpan<const Float3> postArrivals(gpu::Stream& stream, const AtomsView& home,
                                               gpu::DeviceSpan<Arrival> leaving, gpu::DeviceSpan<Arrival> coming);
    void postPositions(gpu::Stream& stream, const AtomsView& home, const AtomsView& to);
    /// Leaves no force on the slots of the atoms that came.
    void postForces(gpu::Stream& stream, const ForceSums& from, const ForceSums& home);

private:
    struct End {
        void lay(gpu::Device& device, std::span<const std::size_t> counts, int rank);

        std::vector<comm::Stretch> all, inMessages;
        comm::Stretch direct{};  // these atoms stay on the rank, and go from slot to slot
        gpu::DeviceBuffer<int> slots;
        gpu::DeviceBuffer<Float3> room;
        gpu::DeviceSpan<Float3> vectors;
    };

    void post(gpu::Stream& stream, const End& source, VectorArray from, const End& target, VectorArray to);

    comm::Transfer& transfer_;
    End out_, in_;
};

}  // namespace wavemd::md
