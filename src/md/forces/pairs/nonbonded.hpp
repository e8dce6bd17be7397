#pragma once

#include <string>
#include <vector>

#include "md/forces/force_field.hpp"
#include "md/forces/pairs/lj_types.hpp"
#include "md/forces/pairs/pair_kernel.hpp"
#include "md/neighbours/list_schedule.hpp"

namespace wavemd::md {

/// The short-range forces: the sort, the pair list and the pair kernel.
class Nonbonded {
public:
    /// `clusters` is not 0 for a region.
    Nonbonded(gpu::Stream& stream, const System& system, const AtomsView& atoms, const ForceOptions& options,
              int clusters = 0);

    const ListSchedule& schedule() const { return schedule_; }
    const PairListView& list() const { return list_.view(); }

    /// Gives the atoms new slots.
    void sort(gpu::Stream& stream) { sort_.run(stream, atoms_); }
    void sort(gpu::Stream& stream, const Arrivals& arrivals, gpu::DeviceSpan<int> residents) {
        sort_.run(stream, atoms_, arrivals, residents);
        list_.keepTo(stream.device(), arrivals.listedClusters);
    }
    void startSearch(gpu::Stream& stream) { list_.startSearch(stream); }
    /// Waits for the device.
    void finishSearch(gpu::Stream& stream);

    void addForces(gpu::Stream& stream, const ForcePlan& plan) {
        computePairs(stream, plan);
        if (plan.totals) addTotals(stream);
    }
    /// The two halves of that. The first adds the forces, and leaves each cluster's totals for the second.
    void computePairs(gpu::Stream& stream, const ForcePlan& plan);
    void addTotals(gpu::Stream& stream) const;

    std::vector<std::string> describe() const;

private:
    Nonbonded(gpu::Stream& stream, const System& system, const AtomsView& atoms, const ForceOptions& options,
              const LjTypes& types, double density, int clusters);
    void setParameters(gpu::Stream& stream, const System& system, const LjTypes& types);

    AtomsView atoms_;
    ListSchedule schedule_;
    ClusterSort sort_;
    PairList list_;
    gpu::DeviceBuffer<ClusterTotals> clusterTotals_;
    bool isPruned_ = false;

    PairParameters parameters_{};
    gpu::DeviceBuffer<Float4> ljTable_;
    gpu::DeviceBuffer<std::uint8_t> groupOfAtom_;
};

}  // namespace wavemd::md
