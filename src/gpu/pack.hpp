#pragma once

#include <cmath>

#include "base/qualifiers.hpp"

namespace wavemd::gpu {

/// Two floats that gfx90a, gfx942 and gfx950 add or multiply with one instruction.
class FloatPair {
public:
    FloatPair() = default;
    WAVEMD_HOST_DEVICE FloatPair(float both) : values_{both, both} {}  // NOLINT(google-explicit-constructor)
    WAVEMD_HOST_DEVICE FloatPair(float first, float second) : values_{first, second} {}

    WAVEMD_HOST_DEVICE float operator[](int k) const { return values_[k]; }

#ifdef __HIP__
    WAVEMD_HOST_DEVICE FloatPair operator-() const { return from(-values_); }
    friend WAVEMD_HOST_DEVICE FloatPair operator+(FloatPair a, FloatPair b) { return from(a.values_ + b.values_); }
    friend WAVEMD_HOST_DEVICE FloatPair operator-(FloatPair a, FloatPair b) { return from(a.values_ - b.values_); }
    friend WAVEMD_HOST_DEVICE FloatPair operator*(FloatPair a, FloatPair b) { return from(a.values_ * b.values_); }
    friend WAVEMD_HOST_DEVICE FloatPair multiplyAdd(FloatPair a, FloatPair b, FloatPair c) {
#pragma clang fp contract(on)
        return from(a.values_ * b.values_ + c.values_);
    }

private:
    using Values = float __attribute__((ext_vector_type(2)));
    static WAVEMD_HOST_DEVICE FloatPair from(Values values) { return {values.x, values.y}; }
    Values values_;
#else
    WAVEMD_HOST_DEVICE FloatPair operator-() const { return {-values_[0], -values_[1]}; }
    friend WAVEMD_HOST_DEVICE FloatPair operator+(FloatPair a, FloatPair b) { return {a[0] + b[0], a[1] + b[1]}; }
    friend WAVEMD_HOST_DEVICE FloatPair operator-(FloatPair a, FloatPair b) { return {a[0] - b[0], a[1] - b[1]}; }
    friend WAVEMD_HOST_DEVICE FloatPair operator*(FloatPair a, FloatPair b) { return {a[0] * b[0], a[1] * b[1]}; }
    friend WAVEMD_HOST_DEVICE FloatPair multiplyAdd(FloatPair a, FloatPair b, FloatPair c) { return a * b + c; }

private:
    float values_[2];  // NOLINT(modernize-avoid-c-arrays): std::array costs a call in unoptimised builds
#endif
};

/// One instruction even where the product has a second use, which keeps clang from fusing a plain a * b + c.
WAVEMD_HOST_DEVICE float multiplyAdd(float a, float b, float c) {
#ifdef WAVEMD_GPU_COMPILER
    return __builtin_fmaf(a, b, c);
#else
    return a * b + c;
#endif
}

WAVEMD_HOST_DEVICE FloatPair fmax(FloatPair a, FloatPair b) { return {std::fmax(a[0], b[0]), std::fmax(a[1], b[1])}; }

/// In each element, `below` where x is less than the limit, and `otherwise` elsewhere.
WAVEMD_HOST_DEVICE FloatPair whereBelow(FloatPair x, float limit, FloatPair below, FloatPair otherwise) {
    return {x[0] < limit ? below[0] : otherwise[0], x[1] < limit ? below[1] : otherwise[1]};
}

/// The widest type that the target's float instructions take. The emulator runs the packed form.
#if defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__) || !defined(WAVEMD_GPU_COMPILER)
using FloatPack = FloatPair;
#else
using FloatPack = float;
#endif

template <class Pack>
inline constexpr int packWidth = sizeof(Pack) == sizeof(float) ? 1 : 2;

WAVEMD_HOST_DEVICE float element(float pack, int /*k*/) { return pack; }
WAVEMD_HOST_DEVICE float element(FloatPair pack, int k) { return pack[k]; }

WAVEMD_HOST_DEVICE float sumOf(float pack) { return pack; }
WAVEMD_HOST_DEVICE float sumOf(FloatPair pack) { return pack[0] + pack[1]; }

/// The pack whose element k is valueAt(k).
template <class Pack, class Function>
WAVEMD_DEVICE Pack makePack(const Function& valueAt) {
    if constexpr (packWidth<Pack> == 1) {
        return valueAt(0);
    } else {
        return {valueAt(0), valueAt(1)};
    }
}

template <class Pack, class Function>
WAVEMD_DEVICE Pack mapElements(const Pack& pack, const Function& function) {
    return makePack<Pack>([&](int k) { return function(element(pack, k)); });
}

}  // namespace wavemd::gpu
