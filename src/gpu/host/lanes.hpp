// Highway includes this once for each instruction set.
#if defined(WAVEMD_GPU_HOST_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVEMD_GPU_HOST_LANES
#undef WAVEMD_GPU_HOST_LANES
#else
#define WAVEMD_GPU_HOST_LANES
#endif

#include <hwy/highway.h>

#include <array>

#include "gpu/vector.hpp"

HWY_BEFORE_NAMESPACE();
namespace wavemd::gpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using IntTag = hn::RebindToSigned<FloatTag>;
using LaneTest = hn::Mask<FloatTag>;
inline constexpr int laneCount = static_cast<int>(hn::MaxLanes(FloatTag()));

/// One SIMD register of floats, which the formulas take as their `Real`. Those are compiled for the plainest
/// instruction set, so whoever calls them needs HWY_FLATTEN.
struct alignas(laneCount * sizeof(float)) Lanes {
    using Register = hn::Vec<FloatTag>;
    Register v;

    Lanes() : v(hn::Zero(FloatTag())) {}
    Lanes(float all) : v(hn::Set(FloatTag(), all)) {}  // NOLINT(google-explicit-constructor)
    explicit Lanes(Register values) : v(values) {}
    // Not trivial, so that every instruction set passes it in memory where a call is not inlined.
    Lanes(const Lanes& other) : v(other.v) {}  // NOLINT(modernize-use-equals-default)
    Lanes& operator=(const Lanes&) = default;
    ~Lanes() = default;

    static Lanes at(const float* values) { return Lanes(hn::LoadU(FloatTag(), values)); }
    void storeAt(float* values) const { hn::StoreU(v, FloatTag(), values); }
    float sum() const { return hn::GetLane(hn::SumOfLanes(FloatTag(), v)); }
    /// 0 in the other lanes.
    Lanes where(LaneTest test) const { return Lanes(hn::IfThenElseZero(test, v)); }
    Lanes unless(LaneTest test) const { return Lanes(hn::IfThenZeroElse(test, v)); }
};

inline Lanes operator+(const Lanes& a, const Lanes& b) { return Lanes(hn::Add(a.v, b.v)); }
inline Lanes operator-(const Lanes& a, const Lanes& b) { return Lanes(hn::Sub(a.v, b.v)); }
inline Lanes operator*(const Lanes& a, const Lanes& b) { return Lanes(hn::Mul(a.v, b.v)); }
inline Lanes operator/(const Lanes& a, const Lanes& b) { return Lanes(hn::Div(a.v, b.v)); }
inline LaneTest operator<(const Lanes& a, const Lanes& b) { return hn::Lt(a.v, b.v); }
inline Lanes min(const Lanes& a, const Lanes& b) { return Lanes(hn::Min(a.v, b.v)); }
inline Lanes max(const Lanes& a, const Lanes& b) { return Lanes(hn::Max(a.v, b.v)); }

/// x86 estimates 12 or 14 bits, which one step of Newton's method doubles. Other estimates are too coarse for that.
inline Lanes inverseSqrt(const Lanes& x) {
    if constexpr (HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3) {
        const Lanes estimate(hn::ApproximateReciprocalSqrt(x.v));
        return estimate * -0.5F * (x * estimate * estimate - 3.F);
    } else {
        return 1.F / Lanes(hn::Sqrt(x.v));
    }
}

/// The components of `laneCount` consecutive vectors.
inline std::array<Lanes, 4> loadComponents(const Float4* vectors) {
    std::array<Lanes, 4> parts;
    hn::LoadInterleaved4(FloatTag(), &vectors->x, parts[0].v, parts[1].v, parts[2].v, parts[3].v);
    return parts;
}

inline void storeComponents(const std::array<Lanes, 4>& parts, float* vectors) {
    hn::StoreInterleaved4(parts[0].v, parts[1].v, parts[2].v, parts[3].v, FloatTag(), vectors);
}

/// to = a + b, in all four components.
inline void addVectors(const Float4& a, const Float4& b, Float4& to) {
    constexpr hn::CappedTag<float, 4> tag;
    for (std::size_t k = 0; k < 4; k += hn::MaxLanes(tag)) {
        hn::Store(hn::Add(hn::Load(tag, &a.x + k), hn::Load(tag, &b.x + k)), tag, &to.x + k);
    }
}

}  // namespace wavemd::gpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
