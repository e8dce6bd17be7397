#pragma once

#include <limits>

#include "gpu/wave_sizes.hpp"
#include "md/forces/pairs/ewald_fit.hpp"
#include "md/forces/pairs/pair_variants.hpp"
#include "md/model/pair_formulas.hpp"
#include "md/neighbours/pair_list.hpp"

namespace wavemd::md {

/// The clusters of a block are neighbours, and so find many of their partners in the cache.
inline constexpr int pairBlockSize = 128;

/// The r^2 that skipped pairs get.
inline constexpr float beyondAnyCutOff = std::numeric_limits<float>::max();

/// A lane's force on its way through shared memory.
struct alignas(16) StagedForce {
    std::array<float, 3> force;
    int slot;
};

/// How many of the four coefficients of a pair of types a wave keeps in shared memory. Cards with wide waves have
/// little of that, so they work the cubic of a force switch out for each pair.
constexpr int stagedLjParts(LjForm form, int waveSize) {
    if (form == LjForm::any || (form == LjForm::forceSwitch && waveSize == gpu::minWaveSize)) return 4;
    return form == LjForm::mesh ? 3 : 2;
}

/// The floats of shared memory that a wave needs for each LJ type: those of its atoms, and four that put neighbouring
/// types in different banks.
constexpr int stagedLjRowLength(LjForm form, int waveSize) { return stagedLjParts(form, waveSize) * clusterSize + 4; }

/// For a whole block.
constexpr std::size_t stagedLjBytesPerType(LjForm form, int waveSize) {
    return sizeof(float) * stagedLjRowLength(form, waveSize) * (pairBlockSize / waveSize);
}

/// As many as leave room for all the blocks that the registers allow: 16 wide waves, or 24 narrow ones. One block may
/// ask for about all the shared memory of a multiprocessor.
constexpr int mostStagedLjTypes(LjForm form, int waveSize, std::size_t sharedBytesPerBlock) {
    const int waves = waveSize == gpu::maxWaveSize ? 16 : 24;
    const std::size_t share = sharedBytesPerBlock / (waves * waveSize / pairBlockSize);
    constexpr std::size_t granule = 1024;
    return static_cast<int>((share / granule * granule - pairBlockSize * sizeof(StagedForce)) /
                            stagedLjBytesPerType(form, waveSize));
}

struct PairParameters {
    PairConstants<float> constants;
    EwaldFit fit;
    float leastR2;            // added to each r^2, so that atoms that coincide and do not interact add 0
    float coulombSelfEnergy;  // times q^2
    float ljSelfEnergy;       // times the atom's own meshC6()
    bool ewald;
    LjForm ljForm;
    int ljTypeCount;
    /// For each pair of types, 6 c6 and 12 c12; then c2 and c3 of a force switch, or meshC6().
    gpu::DeviceSpan<const Float4> ljTable;
    int groupCount;
    gpu::DeviceSpan<const std::uint8_t> groupOfAtom;  // empty with one energy group
};

/// The clusters take turns to prune their lists, a share of them in every step.
struct Pruning {
    float radius;
    int interval;  // 1: all clusters prune now; 0: none does

    WAVEMD_HOST_DEVICE bool isDue(int cluster, std::int64_t step) const {
        constexpr int clustersPerTurn = 4;  // whole blocks, so that their waves finish together
        const unsigned turn = static_cast<unsigned>(step) + cluster / clustersPerTurn;
        return turn % static_cast<unsigned>(interval > 0 ? interval : 1) < (interval > 0 ? 1U : 0U);  // no branch
    }
};

/// What one cluster adds to the totals. A second kernel sums these, since the atomics of every wave on the same few
/// addresses would take longer than the forces do.
struct ClusterTotals {
    std::array<Float3, 3> parts;  // the virial's xx, yy and zz; its yx, zx and zy; the Coulomb and LJ energies
};

/// The sum of r (x) F. Over the pairs of a cluster it is symmetric, so its lower triangle will do.
template <class Real>
struct Moment {
    Vec3<Real> diagonal, below;

    WAVEMD_HOST_DEVICE void add(const Vec3<Real>& r, const Vec3<Real>& force) {
        diagonal += scaled(r, force);
        below += {r.y * force.x, r.z * force.x, r.z * force.y};
    }
};

struct PairArguments {
    AtomsView atoms;
    PairListView list;
    gpu::DeviceSpan<const int> ljTypeOfSlot;
    PairParameters parameters;
    Pruning pruning;
    int stagedTypeCount;  // the first LJ types, for which a wave has room in shared memory
    int firstCluster;     // of this launch
    gpu::DeviceSpan<ClusterTotals> clusterTotals;
};

/// The kernel that prunes and adds the short-range forces: one wave for each cluster. It is row `variant` of
/// pairVariants.
template <int variant>
struct AddPairForces : PairArguments {};

/// Follows a pair kernel that has totals.
struct SumClusterTotals {
    static constexpr int clustersPerItem = 4;

    gpu::DeviceSpan<const InnerCounts> counts;
    gpu::DeviceSpan<const ClusterTotals> ofCluster;
    gpu::DeviceSpan<gpu::Sum> totals;
    int items;
};

}  // namespace wavemd::md
