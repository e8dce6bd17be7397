// Highway includes this once for each instruction set.
#if defined(WAVEMD_GPU_HOST_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVEMD_GPU_HOST_LANES
#undef WAVEMD_GPU_HOST_LANES
#else
#define WAVEMD_GPU_HOST_LANES
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>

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
    // Copies are not trivial, so that every instruction set passes it in memory where a call is not inlined, and so
    // that the compiler copies whole registers.
    Lanes(const Lanes& other) : v(other.v) {}  // NOLINT(modernize-use-equals-default)
    Lanes& operator=(const Lanes& other) {     // NOLINT(cert-oop54-cpp,modernize-use-equals-default)
        v = other.v;
        return *this;
    }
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
inline Lanes fmin(const Lanes& a, const Lanes& b) { return Lanes(hn::Min(a.v, b.v)); }
inline Lanes max(const Lanes& a, const Lanes& b) { return Lanes(hn::Max(a.v, b.v)); }

inline Lanes sqrt(const Lanes& x) { return Lanes(hn::Sqrt(x.v)); }

/// x86 estimates 12 or 14 bits, which one step of Newton's method doubles. Other estimates are too coarse for that.
inline Lanes inverseSqrt(const Lanes& x) {
    if constexpr (HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3) {
        const Lanes estimate(hn::ApproximateReciprocalSqrt(x.v));
        return estimate * -0.5F * (x * estimate * estimate - 3.F);
    } else {
        return 1.F / sqrt(x);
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

#if HWY_TARGET == HWY_SCALAR

inline std::array<Lanes, 4> gatherComponents(const Float4* vectors, const std::uint32_t* places) {
    return loadComponents(vectors + places[0]);
}

inline void scatterAdd(const Vec3<Lanes>& parts, Float4* vectors, const std::uint32_t* places) {
    Float4& sum = vectors[places[0]];
    sum = withW(sum.xyz() + Float3{parts.x.sum(), parts.y.sum(), parts.z.sum()}, sum.w);
}

#else

/// Transposes each block of four lanes.
inline std::array<Lanes, 4> transposedBlocks(const std::array<Lanes, 4>& rows) {
    constexpr FloatTag tag;
    constexpr hn::Repartition<std::uint64_t, FloatTag> pairs;
    const auto low01 = hn::BitCast(pairs, hn::InterleaveLower(tag, rows[0].v, rows[1].v));
    const auto low23 = hn::BitCast(pairs, hn::InterleaveLower(tag, rows[2].v, rows[3].v));
    const auto high01 = hn::BitCast(pairs, hn::InterleaveUpper(tag, rows[0].v, rows[1].v));
    const auto high23 = hn::BitCast(pairs, hn::InterleaveUpper(tag, rows[2].v, rows[3].v));
    return {Lanes(hn::BitCast(tag, hn::InterleaveLower(pairs, low01, low23))),
            Lanes(hn::BitCast(tag, hn::InterleaveUpper(pairs, low01, low23))),
            Lanes(hn::BitCast(tag, hn::InterleaveLower(pairs, high01, high23))),
            Lanes(hn::BitCast(tag, hn::InterleaveUpper(pairs, high01, high23)))};
}

/// Block k is the vector at places[4 k].
template <class Tag>
hn::Vec<Tag> loadBlocks(Tag tag, const Float4* vectors, const std::uint32_t* places) {
    if constexpr (hn::MaxLanes(Tag()) == 4) {
        return hn::Load(tag, &vectors[places[0]].x);
    } else {
        constexpr hn::Half<Tag> half;
        return hn::Combine(tag, loadBlocks(half, vectors, places + hn::MaxLanes(half)),
                           loadBlocks(half, vectors, places));
    }
}

template <class Tag>
void addBlocks(Tag tag, hn::Vec<Tag> blocks, Float4* vectors, const std::uint32_t* places) {
    if constexpr (hn::MaxLanes(Tag()) == 4) {
        float* sum = &vectors[places[0]].x;
        hn::Store(hn::Add(blocks, hn::Load(tag, sum)), tag, sum);
    } else {
        constexpr hn::Half<Tag> half;
        addBlocks(half, hn::LowerHalf(half, blocks), vectors, places);
        addBlocks(half, hn::UpperHalf(half, blocks), vectors, places + hn::MaxLanes(half));
    }
}

/// The components of the vectors at `laneCount` places.
inline std::array<Lanes, 4> gatherComponents(const Float4* vectors, const std::uint32_t* places) {
    const auto row = [&](int k) { return Lanes(loadBlocks(FloatTag(), vectors, places + k)); };
    return transposedBlocks({row(0), row(1), row(2), row(3)});
}

/// Adds to x, y and z of the vectors at `laneCount` places, which may repeat.
inline void scatterAdd(const Vec3<Lanes>& parts, Float4* vectors, const std::uint32_t* places) {
    const std::array<Lanes, 4> rows = transposedBlocks({parts.x, parts.y, parts.z, 0});
    for (int k = 0; k < 4; ++k) addBlocks(FloatTag(), rows[k].v, vectors, places + k);
}

#endif

}  // namespace wavemd::gpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
