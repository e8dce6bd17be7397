#pragma once

#include <memory>
#include <optional>

#include "md/domain/migration.hpp"
#include "md/domain/slab_grid.hpp"
#include "md/forces/force_field.hpp"
#include "md/neighbours/list_schedule.hpp"

namespace wavemd::md {

/// -dd and -npme.
struct SplitWish {
    Int3 regions;            // zeros leave the choice to wavemd
    int meshRanks = 0;       // the last ranks, which then hold no atoms and do all of the FFT
    int onlyRegion = -1;     // for checks on one rank, which then computes just this one of `regions`
    bool asIfApart = false;  // for models: ranks that share a GPU launch as if each had its own
};

/// A rank's share of the pairs and the meshes. Each search draws the regions anew from the positions alone.
class Region {
public:
    Region(gpu::Stream& stream, comm::Transfer& transfer, const System& system, const Atoms& home,
           const ForceOptions& options, const SplitWish& wish);

    const ListSchedule& schedule() const { return plan_.schedule; }
    /// After the first search.
    ForceField& forces() { return *forces_; }
    std::vector<std::string> describe() const;

    /// As in Migration; it comes before each search.
    void wrap(gpu::Stream& stream) { migration_.wrap(stream); }
    void search(gpu::Stream& stream, const Tensor& box);

    /// Must follow each change of the box.
    void followBox(gpu::Stream& stream) {
        if (grid_) grid_->followBox(stream, home_.view().cell);
    }

    // As in Route.
    void postPositions(gpu::Stream& stream) { route_.postPositions(stream, home_.view(), atoms_->view()); }
    void postForces(gpu::Stream& stream) { route_.postForces(stream, atoms_->view().forces, home_.view().forces); }

private:
    /// What all ranks decide alike.
    struct Plan {
        Plan(const System& system, const ForceOptions& asked, const SplitWish& wish, int ranks);

        ForceOptions options;
        ListSchedule schedule;
        double straying;  // nm
        ColumnGrid columns{};
        Int3 split;
        int meshRanks;
    };

    void makeRoom(gpu::Stream& stream, int clusters);

    const System& system_;
    const Atoms& home_;
    Plan plan_;
    std::optional<SlabGrid> grid_;
    Route route_;
    Migration migration_;
    std::unique_ptr<Atoms> atoms_;
    std::unique_ptr<ForceField> forces_;
};

}  // namespace wavemd::md
