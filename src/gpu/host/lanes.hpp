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
#include <numbers>

#include "base/vector.hpp"

HWY_BEFORE_NAMESPACE();
namespace wavemd::gpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using IntTag = hn::RebindToSigned<FloatTag>;
using LaneTest = hn::Mask<FloatTag>;
inline constexpr int laneCount = static_cast<int>(hn::MaxLanes(FloatTag()));

/// One SIMD register of floats, which the formulas take as their `Real`. Those are compiled for the plainest
/// instruction set, so whoever calls them needs HWY_FLATTEN. GCC 12 keeps a const local that holds several
/// in memory, so hot loops leave the const out.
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
    /// For a value in memory with two uses, which GCC would load for each.
    Lanes loadedOnce() const {
        Lanes copy = *this;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
        asm("" : "+v"(copy.v.raw));
#endif
        return copy;
    }
    /// 0 in the other lanes.
    Lanes where(LaneTest test) const { return Lanes(hn::IfThenElseZero(test, v)); }
    Lanes unless(LaneTest test) const { return Lanes(hn::IfThenZeroElse(test, v)); }
};

inline Lanes operator-(const Lanes& a) { return Lanes(hn::Neg(a.v)); }
inline Lanes operator+(const Lanes& a, const Lanes& b) { return Lanes(hn::Add(a.v, b.v)); }
inline Lanes operator-(const Lanes& a, const Lanes& b) { return Lanes(hn::Sub(a.v, b.v)); }
inline Lanes operator*(const Lanes& a, const Lanes& b) { return Lanes(hn::Mul(a.v, b.v)); }
inline Lanes operator/(const Lanes& a, const Lanes& b) { return Lanes(hn::Div(a.v, b.v)); }
inline LaneTest operator<(const Lanes& a, const Lanes& b) { return hn::Lt(a.v, b.v); }
inline Lanes& operator-=(Lanes& a, const Lanes& b) { return a = a - b; }
inline bool inAllLanes(LaneTest test) { return hn::AllTrue(FloatTag(), test); }
inline bool isWithin(const Lanes& x, const Lanes& limit) { return inAllLanes(hn::Le(hn::Abs(x.v), limit.v)); }

/// For x <= 0, to about 2e-7 (1 - x) of itself, in half the instructions of Highway's. Below 2^-100 it gives that.
inline Lanes exp(const Lanes& x) {
    constexpr float ln2 = std::numbers::ln2_v<float>;
    const Lanes power(hn::Max((x * (1 / ln2)).v, Lanes(-100).v));
    const Lanes whole = power + 0x1.8p23F;  // its low bits hold the nearest integer
    const Lanes rest = power - (whole - 0x1.8p23F);
    constexpr std::array<float, 7> series = [] {
        std::array<float, 7> terms{1};
        for (std::size_t k = 1; k < terms.size(); ++k) terms[k] = terms[k - 1] * ln2 / static_cast<float>(k);
        return terms;
    }();
    Lanes value = series[6];
    HWY_UNROLL(6)
    for (int k = 5; k >= 0; --k) value = value * rest + series[k];
    const auto exponent = hn::ShiftLeft<23>(hn::BitCast(IntTag(), whole.v));
    return Lanes(hn::BitCast(FloatTag(), hn::Add(hn::BitCast(IntTag(), value.v), exponent)));
}
inline Lanes rint(const Lanes& x) { return Lanes(hn::Round(x.v)); }
inline Lanes fastDivide(const Lanes& a, const Lanes& b) { return a / b; }
inline Lanes fmin(const Lanes& a, const Lanes& b) { return Lanes(hn::Min(a.v, b.v)); }
inline Lanes fmax(const Lanes& a, const Lanes& b) { return Lanes(hn::Max(a.v, b.v)); }

inline Lanes whereBelow(const Lanes& x, float limit, const Lanes& below, const Lanes& otherwise) {
    return Lanes(hn::IfThenElse(x < limit, below.v, otherwise.v));
}

/// x86 estimates 1 / sqrt(x) to 12 or 14 bits, which one step of Newton's method doubles. Other estimates are too
/// coarse.
inline constexpr bool estimatesRoots = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3;

inline Lanes inverseSqrt(const Lanes& x) {
    if constexpr (!estimatesRoots) return 1.F / Lanes(hn::Sqrt(x.v));
    const Lanes estimate(hn::ApproximateReciprocalSqrt(x.v));
    return estimate * -0.5F * (x * estimate * estimate - 3.F);
}

/// 2/3 x^(-3/2), which takes fewer products than x^(-3/2) does.
inline Lanes twoThirdsInverseCube(const Lanes& x) {
    if constexpr (!estimatesRoots) return Lanes(2.F / 3) / (x * Lanes(hn::Sqrt(x.v)));
    const Lanes estimate(hn::ApproximateReciprocalSqrt(x.v));
    const Lanes square = estimate * estimate;
    return square * estimate * (5.F / 3 - x * square);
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

inline Vec3<Lanes> xyzOf(const std::array<Lanes, 4>& parts) { return {parts[0], parts[1], parts[2]}; }
inline std::array<Lanes, 4> componentsOf(const Vec3<Lanes>& v, const Lanes& w) { return {v.x, v.y, v.z, w}; }
inline Float3 sumOf(const Vec3<Lanes>& v) { return {v.x.sum(), v.y.sum(), v.z.sum()}; }

/// Where a Float4 stands in its array, counted in floats: an address can then scale it at no cost.
using Place = std::uint32_t;
inline constexpr int placeShift = 2;

/// Stores the places of a register of indices, and makes the compiler read them back from memory, which is faster than
/// taking a register apart.
template <class Indices>
const Place* storePlaces(Indices indices, Place* places) {
    constexpr hn::RebindToUnsigned<FloatTag> tag;
    hn::StoreU(hn::ShiftLeft<placeShift>(hn::BitCast(tag, indices)), tag, places);
    asm("" : "+r"(places));
    return places;
}

#if HWY_TARGET == HWY_SCALAR

inline std::array<Lanes, 4> gatherComponents(const Float4* vectors, const Place* places) {
    return loadComponents(vectors + (places[0] >> placeShift));
}

template <bool adds>
void scatterComponents(const std::array<Lanes, 4>& parts, Float4* vectors, const Place* places) {
    float* to = &vectors->x + places[0];
    for (int k = 0; k < 4; ++k) to[k] = adds ? to[k] + parts[k].sum() : parts[k].sum();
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
hn::Vec<Tag> loadBlocks(Tag tag, const Float4* vectors, const Place* places) {
    if constexpr (hn::MaxLanes(Tag()) == 4) {
        return hn::Load(tag, &vectors->x + places[0]);
    } else {
        constexpr hn::Half<Tag> half;
        return hn::Combine(tag, loadBlocks(half, vectors, places + hn::MaxLanes(half)),
                           loadBlocks(half, vectors, places));
    }
}

template <bool adds, class Tag>
void storeBlocks(Tag tag, hn::Vec<Tag> blocks, Float4* vectors, const Place* places) {
    if constexpr (hn::MaxLanes(Tag()) == 4) {
        float* to = &vectors->x + places[0];
        hn::Store(adds ? hn::Add(blocks, hn::Load(tag, to)) : blocks, tag, to);
    } else {
        constexpr hn::Half<Tag> half;
        storeBlocks<adds>(half, hn::LowerHalf(half, blocks), vectors, places);
        storeBlocks<adds>(half, hn::UpperHalf(half, blocks), vectors, places + hn::MaxLanes(half));
    }
}

/// The components of the vectors at `laneCount` places.
inline std::array<Lanes, 4> gatherComponents(const Float4* vectors, const Place* places) {
    const auto row = [&](int k) { return Lanes(loadBlocks(FloatTag(), vectors, places + k)); };
    return transposedBlocks({row(0), row(1), row(2), row(3)});
}

/// Writes the vectors at `laneCount` places, or adds to them; then a place may repeat.
template <bool adds>
void scatterComponents(const std::array<Lanes, 4>& parts, Float4* vectors, const Place* places) {
    std::array<Lanes, 4> rows = transposedBlocks(parts);
    HWY_UNROLL(4)
    for (int k = 0; k < 4; ++k) storeBlocks<adds>(FloatTag(), rows[k].v, vectors, places + k);
}

#endif

}  // namespace wavemd::gpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
