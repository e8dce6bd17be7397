#pragma once

#include "base/vector.hpp"

namespace wavemd::md {

/// A periodic box. Its rows are the vectors a, b and c in nm, and it is lower triangular, as in GROMACS.
template <class Real>
struct Box {
    Mat3<Real> vectors;
    Vec3<Real> inverseDiagonal;  // 0 along an axis that is not periodic

    /// `periodicAxes` is 3 for pbc = xyz and 2 for pbc = xy.
    static WAVEMD_HOST_DEVICE Box from(const Mat3<Real>& vectors, int periodicAxes) {
        return {vectors, {1 / vectors.x.x, 1 / vectors.y.y, periodicAxes == 3 ? 1 / vectors.z.z : 0}};
    }

    WAVEMD_HOST_DEVICE int periodicAxes() const { return inverseDiagonal.z == 0 ? 2 : 3; }
    WAVEMD_HOST_DEVICE Real volume() const { return vectors.x.x * vectors.y.y * vectors.z.z; }

    /// The image of a difference vector inside the centred brick. It is the nearest image whenever that one is
    /// shorter than half of the smallest diagonal element.
    WAVEMD_HOST_DEVICE Vec3<Real> nearestImage(Vec3<Real> d) const {
        using std::rint;
        d -= vectors.z * rint(d.z * inverseDiagonal.z);
        d -= vectors.y * rint(d.y * inverseDiagonal.y);
        d.x -= vectors.x.x * rint(d.x * inverseDiagonal.x);
        return d;
    }

    /// The image of a position inside the brick [0, a.x] x [0, b.y] x [0, c.z].
    WAVEMD_HOST_DEVICE Vec3<Real> wrapped(Vec3<Real> r) const {
        r -= vectors.z * std::floor(r.z * inverseDiagonal.z);
        r -= vectors.y * std::floor(r.y * inverseDiagonal.y);
        r.x -= vectors.x.x * std::floor(r.x * inverseDiagonal.x);
        return r;
    }
};

}  // namespace wavemd::md
