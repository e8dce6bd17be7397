#pragma once

#include <array>

#include "md/model/box.hpp"

namespace wavemd::md {

/// The periodic images that a pair list can name: -3..3 times a, -2..2 times b and -1..1 times c.
struct Image {
    static constexpr int reachX = 3, reachY = 2, reachZ = 1;
    static constexpr int countX = 2 * reachX + 1, countY = 2 * reachY + 1;
    static constexpr int count = countX * countY * (2 * reachZ + 1);
    static constexpr int central = count / 2;

    static constexpr int index(const Int3& n) { return central + n.x + countX * (n.y + countY * n.z); }
    static constexpr Int3 multiples(int index) {
        return {index % countX - reachX, index / countX % countY - reachY, index / (countX * countY) - reachZ};
    }
};

/// The box as kernels see it.
struct Cell {
    Box<float> box;
    Mat3<float> reciprocal;  // position * reciprocal gives fractions of a, b and c
    std::array<Float4, Image::count> shifts;

    WAVEMD_HOST_DEVICE void set(const Tensor& vectors, int periodicAxes) {
        const Mat3<float> rounded = vectors.as<float>();
        box = Box<float>::from(rounded, periodicAxes);
        reciprocal = inverse(rounded.as<double>()).as<float>();
        // One thread of a kernel runs this, so it takes a row at a time and divides nothing.
        WAVEMD_NO_UNROLL
        for (int z = -Image::reachZ; z <= Image::reachZ; ++z) {
            WAVEMD_NO_UNROLL
            for (int y = -Image::reachY; y <= Image::reachY; ++y) {
                WAVEMD_UNROLL
                for (int x = -Image::reachX; x <= Image::reachX; ++x) {
                    shifts[Image::index({x, y, z})] = withW(Int3{x, y, z}.as<float>() * rounded, 0);
                }
            }
        }
    }
};

}  // namespace wavemd::md
