#include "md/domain/route.hpp"

#include "gpu/launch.hpp"
#include "md/domain/kernels.hpp"

namespace wavemd::md {

using enum MoveVectors::Way;

gpu::DeviceSpan<int> Route::lay(gpu::Device& device, std::span<const std::size_t> leaving,
                                std::span<const std::size_t> coming) {
    leaving_ = comm::stretchesOf(leaving);
    coming_ = comm::stretchesOf(coming);
    out_ = gpu::roomFor(device, outRoom_, comm::endOf(leaving_));
    in_ = gpu::roomFor(device, inRoom_, comm::endOf(coming_));
    return gpu::roomFor(device, homeSlots_, out_.size());
}

void Route::postPositions(gpu::Stream& stream, const AtomsView& home) {
    gpu::launch(stream, gpu::items(out_.size()), MoveVectors{home.xq, {}, homeSlots_.span(), out_, packPositions});
    post(out_, in_);
}

void Route::takePositions(gpu::Stream& stream, const AtomsView& to) {
    gpu::launch(stream, gpu::items(in_.size()), MoveVectors{to.xq, {}, slots_.span(), in_, unpackPositions});
}

void Route::postForces(gpu::Stream& stream, const ForceSums& from) {
    gpu::launch(stream, gpu::items(in_.size()), MoveVectors{{}, from, slots_.span(), in_, packForces});
    transfer_.post(in_, coming_, out_, leaving_);
}

void Route::takeForces(gpu::Stream& stream, const ForceSums& home) {
    gpu::launch(stream, gpu::items(out_.size()), MoveVectors{{}, home, homeSlots_.span(), out_, addForces});
}

}  // namespace wavemd::md
