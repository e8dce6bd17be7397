#pragma once

#include "gpu/target.hpp"
#include "md/atoms/atoms_device.hpp"
#include "md/forces/pme/mesh_kernels.hpp"
#include "md/forces/pme/splines.hpp"

namespace wavemd::md {

/// An atom as the mesh sees it.
struct MeshAtom {
    Int3 cell;
    Float3 fraction;  // of a cell, past the first grid point
    float weight;
};

/// Positions times this give fractions of the mesh's box.
WAVEMD_DEVICE Mat3<float> meshReciprocal(const Cell& cell, float inverseHeightFactor) {
    Mat3<float> reciprocal = cell.reciprocal;
    reciprocal.z.z *= inverseHeightFactor;  // the only element of its column
    return reciprocal;
}

WAVEMD_DEVICE Mat3<float> meshReciprocal(const MeshView& mesh) {
    return meshReciprocal(mesh.atoms.cell[0], mesh.inverseHeightFactor);
}

WAVEMD_DEVICE Float4 positionAndWeight(const MeshView& mesh, int slot) {
    Float4 xw = mesh.atoms.xq[slot];
    if (!mesh.weightOfAtom.empty()) {
        const int number = mesh.atoms.atomOfSlot[slot];
        xw.w = number < 0 ? 0 : mesh.weightOfAtom[number];
    }
    return xw;
}

WAVEMD_DEVICE MeshAtom meshAtom(const MeshView& mesh, const Mat3<float>& reciprocal, const Float4& xw) {
    MeshAtom atom{.weight = xw.w};
    const Float3 inBox = xw.xyz() * reciprocal;
    WAVEMD_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
        // The bounds also hold a position that is not finite inside the grid, until the next search reports it.
        const float cells =
            std::fmax((inBox[axis] - std::floor(inBox[axis])) * static_cast<float>(mesh.size[axis]), 0.F);
        atom.cell[axis] = std::min(static_cast<int>(cells), mesh.size[axis] - 1);
        atom.fraction[axis] = cells - static_cast<float>(atom.cell[axis]);
    }
    return atom;
}

WAVEMD_DEVICE MeshAtom meshAtom(const MeshView& mesh, const Mat3<float>& reciprocal, int slot) {
    return meshAtom(mesh, reciprocal, positionAndWeight(mesh, slot));
}

/// Adding 1.5 x 2^23 leaves a float's nearest integer in its low bits, at the full rate of float instructions.
inline constexpr float roundingOffset = 0x1.8p23F;

/// a b, rounded to an integer below 2^22.
WAVEMD_DEVICE int roundedProduct(float a, float b) {
    constexpr float offset = roundingOffset;
    return static_cast<int>(gpu::bitCast<unsigned>(a * b + offset) - gpu::bitCast<unsigned>(offset));
}

/// Calls add(x, y, z, value) for each point of the stencil.
template <class Splines, class Add>
WAVEMD_DEVICE void spreadStencil(int order, const Vec3<Splines>& splines, float weight, const Add& add) {
    WAVEMD_UNROLL
    for (int x = 0; x < order; ++x) {
        WAVEMD_UNROLL
        for (int y = 0; y < order; ++y) {
            const float inRow = weight * splines.x.weights[x] * splines.y.weights[y];
            WAVEMD_UNROLL
            for (int z = 0; z < order; ++z) add(x, y, z, roundedProduct(inRow, splines.z.weights[z]));
        }
    }
}

/// The potential that valueAt(y, z) gives in one plane of a stencil, and its slopes along y and z.
template <class Splines, class Value>
WAVEMD_DEVICE Float3 planeOfStencil(int order, const Vec3<Splines>& splines, const Value& valueAt) {
    Float3 plane;
    WAVEMD_UNROLL
    for (int y = 0; y < order; ++y) {
        float value = 0;
        float slope = 0;
        WAVEMD_UNROLL
        for (int z = 0; z < order; ++z) {
            const float potential = valueAt(y, z);
            value += potential * splines.z.weights[z];
            slope += potential * splines.z.slopes[z];
        }
        plane += {value * splines.y.weights[y], value * splines.y.slopes[y], slope * splines.y.weights[y]};
    }
    return plane;
}

/// The gradient of the potential that valueAt(x, y, z) gives, per cell.
template <class Splines, class Value>
WAVEMD_DEVICE Float3 stencilGradient(int order, const Vec3<Splines>& splines, const Value& valueAt) {
    Float3 gradient;
    WAVEMD_UNROLL
    for (int x = 0; x < order; ++x) {
        const Float3 plane = planeOfStencil(order, splines, [&](int y, int z) { return valueAt(x, y, z); });
        gradient += {plane.x * splines.x.slopes[x], plane.y * splines.x.weights[x], plane.z * splines.x.weights[x]};
        gpu::settle(gradient);  // or AMD's compiler would load the whole stencil first, and spill
        gpu::keepOrder();
    }
    return gradient;
}

template <int order>
WAVEMD_DEVICE Vec3<Spline<float, order>> splinesOf(const MeshAtom& atom) {
    return {splineOf<order>(atom.fraction.x), splineOf<order>(atom.fraction.y), splineOf<order>(atom.fraction.z)};
}

/// For an index from -size to 2 size - 1.
WAVEMD_DEVICE int wrappedOnce(int index, int size) {
    return index < 0 ? index + size : index >= size ? index - size : index;
}

/// A point of an atom's stencil in the whole grid, which is no smaller than the stencil.
WAVEMD_DEVICE int gridIndex(const MeshView& mesh, const MeshAtom& atom, int x, int y, int z) {
    const Int3 size = mesh.size;
    return (wrappedOnce(atom.cell.x + x, size.x) * size.y + wrappedOnce(atom.cell.y + y, size.y)) * size.z +
           wrappedOnce(atom.cell.z + z, size.z);
}

template <class Splines>
WAVEMD_DEVICE void spreadOnGrid(const MeshView& mesh, const MeshAtom& atom, int order, const Vec3<Splines>& splines) {
    spreadStencil(order, splines, atom.weight * mesh.toFixed, [&](int x, int y, int z, int value) {
        gpu::atomicAdd(mesh.density[gridIndex(mesh, atom, x, y, z)], value);
    });
}

/// A plane at a time, since the addresses of a whole stencil would not fit in the registers.
template <class Splines>
WAVEMD_DEVICE Float3 gradientOnGrid(const MeshView& mesh, const MeshAtom& atom, int order, Vec3<Splines> splines) {
    Float3 gradient;
    WAVEMD_NO_UNROLL
    for (int x = 0; x < order; ++x) {
        const Float3 plane = planeOfStencil(
            order, splines, [&](int y, int z) { return mesh.potential[gridIndex(mesh, atom, x, y, z)]; });
        gradient += {plane.x * splines.x.slopes[0], plane.y * splines.x.weights[0], plane.z * splines.x.weights[0]};
        WAVEMD_UNROLL
        for (int k = 1; k < order; ++k) {
            splines.x.slopes[k - 1] = splines.x.slopes[k];
            splines.x.weights[k - 1] = splines.x.weights[k];
        }
    }
    return gradient;
}

WAVEMD_DEVICE Float3 meshForce(const MeshView& mesh, const Mat3<float>& reciprocal, const MeshAtom& atom,
                               const Float3& gradient) {
    return reciprocal * scaled(gradient, mesh.size.as<float>()) * -atom.weight;
}

}  // namespace wavemd::md
