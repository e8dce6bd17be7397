#pragma once

#include <cstdint>

#include "md/model/system.hpp"

namespace wavemd::md {

/// An atom's groups.
struct alignas(4) AtomTraits {
    std::uint8_t bath = 0;
    std::uint8_t motionGroup = 0;
    std::uint8_t frozenAxes = 0;  // a bit for each axis
    std::uint8_t accelerationGroup = 0;

    static AtomTraits of(const System& system, int atom);

    WAVEMD_HOST_DEVICE bool frozen() const { return frozenAxes == 7; }

    template <class Real>
    WAVEMD_HOST_DEVICE Vec3<Real> withoutFrozen(const Vec3<Real>& v) const {
        return {(frozenAxes & 1) != 0 ? 0 : v.x, (frozenAxes & 2) != 0 ? 0 : v.y, (frozenAxes & 4) != 0 ? 0 : v.z};
    }
};

/// 0 for an atom that nothing moves: a virtual site, or one that is frozen along all axes. A minimiser's masses are 1.
double inverseMassOf(const System& system, int atom);

}  // namespace wavemd::md
