#pragma once

#include "gpu/launch.hpp"

namespace wavemd::md {

/// The arguments of the variant of a force kernel that also adds energies and the virial.
template <class Terms>
struct WithTotals {
    Terms terms;
};

template <class Terms>
void launchTerms(gpu::Stream& stream, std::size_t items, const Terms& terms, bool totals) {
    if (totals) {
        gpu::launch(stream, gpu::items(items), WithTotals<Terms>{terms});
    } else {
        gpu::launch(stream, gpu::items(items), terms);
    }
}

}  // namespace wavemd::md
