#include "md/domain/route.hpp"

#include "gpu/launch.hpp"

namespace wavemd::md {

void Route::End::lay(gpu::Device& device, std::span<const std::size_t> counts, int rank) {
    all = inMessages = comm::stretchesOf(counts);
    vectors = gpu::roomFor(device, room, comm::endOf(all));
    direct = all[rank];
    if (counts.size() == 1) direct.count /= 2;  // a check on one rank takes both ways
    inMessages[rank] = {rank, direct.first + direct.count, counts[rank] - direct.count};
}

gpu::DeviceSpan<int> Route::lay(gpu::Device& device, std::span<const std::size_t> leaving,
                                std::span<const std::size_t> coming) {
    out_.lay(device, leaving, transfer_.ranks().index());
    in_.lay(device, coming, transfer_.ranks().index());
    return gpu::roomFor(device, out_.slots, out_.vectors.size());
}

gpu::DeviceSpan<const Float3> Route::postArrivals(gpu::Stream& stream, const AtomsView& home,
                                                  gpu::DeviceSpan<Arrival> leaving, gpu::DeviceSpan<Arrival> coming) {
    gpu::launch(stream, gpu::items(out_.vectors.size()),
                MoveVectors{.from = {home.xq}, .fromSlots = out_.slots.span(), .message = out_.vectors});
    transfer_.post(leaving, out_.all, coming, in_.all);
    transfer_.post(out_.vectors, out_.all, in_.vectors, in_.all);
    return in_.vectors;
}

void Route::postPositions(gpu::Stream& stream, const AtomsView& home, const AtomsView& to) {
    post(stream, out_, {home.xq}, in_, {to.xq});
}

void Route::postForces(gpu::Stream& stream, const ForceSums& from, const ForceSums& home) {
    post(stream, in_, {.forces = from}, out_, {.forces = home});
}

void Route::post(gpu::Stream& stream, const End& source, VectorArray from, const End& target, VectorArray to) {
    const auto launcher = [&stream](std::size_t count, const MoveVectors& move) {
        return [&stream, count, move] { gpu::launch(stream, gpu::items(count), move); };
    };
    const auto forMessages = [&](const End& end, MoveVectors move) {
        move.message = end.vectors;
        move.gapFirst = static_cast<int>(end.direct.first);
        move.gapSize = static_cast<int>(end.direct.count);
        return launcher(end.vectors.size() - end.direct.count, move);
    };
    const auto directSlots = [](const End& end) {
        return end.slots.span().subspan(end.direct.first, end.direct.count);
    };
    forMessages(source, {.from = from, .fromSlots = source.slots.span()})();
    transfer_.post(source.vectors, source.inMessages, target.vectors, target.inMessages);
    transfer_.enqueueBeside(launcher(source.direct.count, {from, to, directSlots(source), directSlots(target)}));
    transfer_.enqueueAfter(forMessages(target, {.to = to, .toSlots = target.slots.span()}));
}

}  // namespace wavemd::md
