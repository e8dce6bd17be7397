#pragma once

#include <cstdint>
#include <limits>

#include "base/qualifiers.hpp"

namespace wavemd::gpu {

/// A total in fixed point, so that the order of its terms cannot change its bits. Zero bytes are the value 0.
/// Kernels add to it with addTo() of gpu/kernel.hpp.
struct Sum {
    static constexpr double finestUnit = 0x1p-64;  // only a term below 1 has a part of it
    static constexpr double fineUnit = 0x1p-30;
    static constexpr double coarseUnit = 0x1p6;
    static constexpr double largestTerm = 0x1p62;  // a larger term, or one that is not finite, makes the total NaN

    std::int64_t finest, fine, coarse, invalidTerms;

    WAVEMD_HOST_DEVICE double value() const {
        return invalidTerms != 0 ? std::numeric_limits<double>::quiet_NaN()
                                 : static_cast<double>(coarse) * coarseUnit + static_cast<double>(fine) * fineUnit +
                                       static_cast<double>(finest) * finestUnit;
    }
};

}  // namespace wavemd::gpu
