#include "md/domain/route.hpp"
#include "gpu/launch.hpp"

#include "md/domain/kernels.hpp"

namespace wavemd::md {

void Route::lay(gpu::Stream& stream, const std::vector<std::vector<int>>& homeSlots,
                std::span<const std::size_t> counts, std::size_t spare) {
    std::vector<int> all;
    leaving_.clear();
    for (int rank = 0; rank < std::ssize(homeSlots); ++rank) {
        leaving_.push_back({rank, all.size(), homeSlots[rank].size()});
        all.insert(all.end(), homeSlots[rank].begin(), homeSlots[rank].end());
    }
    coming_ = comm::stretchesOf(counts);
    homeSlots_ = gpu::putInto(stream, homeSlotRoom_, all);
    out_ = gpu::roomFor(stream.device(), outRoom_, all.size());
    in_ = gpu::roomFor(stream.device(), inRoom_, comm::endOf(coming_));
    slots_ = gpu::roomFor(stream.device(), slotRoom_, in_.size() + spare);
}

gpu::DeviceSpan<const Float3> Route::fetchPositions(gpu::Stream& stream, const AtomsView& home) {
    gpu::launch(stream, gpu::items(out_.size()),
                MoveVectors{home.xq, {}, homeSlots_, out_, MoveVectors::Way::packPositions});
    transfer_.run(stream, out_, leaving_, in_, coming_);
    return in_;
}

void Route::sendPositions(gpu::Stream& stream, const AtomsView& home, const AtomsView& to) {
    fetchPositions(stream, home);
    gpu::launch(stream, gpu::items(in_.size()), MoveVectors{to.xq, {}, slots_, in_, MoveVectors::Way::unpackPositions});
}

void Route::returnForces(gpu::Stream& stream, const ForceSums& from, const ForceSums& home) {
    gpu::launch(stream, gpu::items(in_.size()), MoveVectors{{}, from, slots_, in_, MoveVectors::Way::takeForces});
    transfer_.run(stream, in_, coming_, out_, leaving_);
    gpu::launch(stream, gpu::items(out_.size()), MoveVectors{{}, home, homeSlots_, out_, MoveVectors::Way::addForces});
}

}  // namespace wavemd::md
