#pragma once

#include "md/forces/pairs/ewald_fit.hpp"
#include "md/model/pair_formulas.hpp"
#include "md/neighbours/pair_list.hpp"

namespace wavemd::md {

/// The forms of the pair interaction that have a kernel. The first three need equal cut-offs.
enum class PairForm : std::uint8_t {
    ewald,             // the fitted Ewald term, and LJ with at most a shift
    ewaldForceSwitch,  // the same with a force switch
    reactionField,     // or a plain cut-off; LJ with at most a shift
    general,           // everything, chosen at run time, with energy groups
};

enum class PairWork : std::uint8_t {
    floatForces,  // only for Summation::floatAtomics, and not for the general form; it needs the fewest registers
    forces,       // for Summation::fixedPoint; the general form takes either
    virial,       // forces and the virial, which is all that a barostat needs; not for the general form
    totals,       // energies and the virial too
};

/// The floats of shared memory that a wave needs for each LJ type: two or four for each of its atoms, and four that
/// put neighbouring types in different banks.
constexpr int stagedLjRowLength(PairForm form) {
    return form == PairForm::general ? 0 : (form == PairForm::ewaldForceSwitch ? 4 : 2) * clusterSize + 4;
}
inline constexpr int mostStagedLjTypes = 160;  // 45 KiB a block
inline constexpr int pairBlockSize = 64;

struct PairParameters {
    PairConstants<float> constants;
    EwaldFit fit;
    float coulombSelfEnergy;  // times q^2
    int ljTypeCount;
    gpu::DeviceSpan<const Float2> ljTable;  // 6 c6 and 12 c12

    // Only the general form reads these.
    bool ewald;
    Modifier ljModifier;
    float ljSelfEnergy;                        // times the atom's own c6
    gpu::DeviceSpan<const float> meshC6Table;  // empty without LJ-PME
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
    gpu::DeviceSpan<ClusterTotals> clusterTotals;
};

/// The kernel that prunes and adds the short-range forces: one wave for each cluster.
template <PairForm form, PairWork work>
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
