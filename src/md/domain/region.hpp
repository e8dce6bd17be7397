#pragma once

#include <memory>
#include <optional>

#include "md/domain/route.hpp"
#include "md/domain/slab_grid.hpp"
#include "md/forces/force_field.hpp"
#include "md/neighbours/list_schedule.hpp"

namespace wavemd::md {

/// -dd and -npme.
struct SplitWish {
    Int3 regions;         // zeros leave the choice to wavemd
    int meshRanks = 0;    // the last ranks, which then hold no atoms and do all of the FFT
    int onlyRegion = -1;  // for checks on one rank, which then computes just this one of `regions`
};

/// A rank's share of the pairs and the meshes. Each search draws the regions anew from the positions alone.
class Region {
public:
    Region(gpu::Stream& stream, comm::Transfer& transfer, const System& system, const Atoms& home,
           const ForceOptions& options, const SplitWish& wish);

    const ListSchedule& schedule() const { return schedule_; }
    const ColumnGrid& columns() const { return columns_; }
    /// After the first search.
    ForceField& forces() { return *forces_; }
    std::vector<std::string> describe() const;

    /// `bins` are those of the home's atoms, which are wrapped into `box`.
    void search(gpu::Stream& stream, std::span<const int> bins, const Tensor& box);
    void takePositions(gpu::Stream& stream);
    void returnForces(gpu::Stream& stream) { route_.returnForces(stream, atoms_->view().forces, home_.view().forces); }

private:
    void makeRoom(gpu::Stream& stream, int clusters);

    const comm::Ranks& ranks_;
    const System& system_;
    const Atoms& home_;
    ForceOptions options_;
    ListSchedule schedule_;
    double straying_ = 0;
    ColumnGrid columns_{};
    Int3 split_;
    int meshRanks_, onlyRegion_;
    std::vector<float> charges_;  // 0 for a perturbed atom
    std::optional<SlabGrid> grid_;
    Route route_;
    gpu::DeviceBuffer<Arrival> arrivals_;
    std::unique_ptr<Atoms> atoms_;
    std::unique_ptr<ForceField> forces_;
};

}  // namespace wavemd::md
