#include "md/step/kept_step.hpp"

#include "gpu/launch.hpp"

namespace wavemd::md {

KeptStep::KeptStep(gpu::Stream& stream, const std::vector<Words>& arrays, gpu::DeviceSpan<const Fault> fault) {
    std::size_t words = 0;
    for (const Words& array : arrays) {
        parts_.push_back({array, words});
        words += array.size();
    }
    partsOnDevice_ = gpu::toDevice(stream, parts_);
    copy_ = {stream.device(), words};
    constexpr std::size_t wordsPerItem = 8;
    keeping_ = {partsOnDevice_.span(), copy_.span(), fault, static_cast<int>(words / wordsPerItem + 1)};
}

void KeptStep::keep(gpu::Stream& stream) const { gpu::launch(stream, gpu::items(keeping_.items), keeping_); }

void KeptStep::goBack(gpu::Stream& stream) const {
    for (const KeptPart& part : parts_)
        gpu::copy(stream, copy_.span().subspan(part.firstWord, part.live.size()), part.live);
}

}  // namespace wavemd::md
