#include "md/domain/region.hpp"

#include <fmt/core.h>

#include "md/atoms/slots.hpp"
#include "md/domain/split_shape.hpp"
#include "md/neighbours/mobility.hpp"
#include "md/neighbours/verlet_buffer.hpp"

namespace wavemd::md {
namespace {

/// How far an atom can get from its place at a search, as seen by the mesh: its Leeway, and some more for a box that
/// changes and for the arm of a virtual site.
double strayingOf(const System& system, const ListSchedule& schedule) {
    const double forRounding = 0.01 * schedule.cutOff;
    if (schedule.searchInterval == 1) return forRounding;
    const Tensor& rates = system.settings.drive.deformation;
    const double ofFlow =
        (norm(rates.x) + norm(rates.y) + norm(rates.z)) * system.settings.timeStep * schedule.searchInterval;
    const bool hasSites = std::ranges::count(system.topology.particleKinds, ParticleKind::virtualSite) > 0;
    return 0.55 * schedule.outerRadius + ofFlow + (hasSites ? 0.25 * schedule.cutOff : 0);
}

}  // namespace

Region::Plan::Plan(const System& system, const ForceOptions& asked, const SplitWish& wish, int ranks)
    : options(asked), meshRanks(wish.meshRanks) {
    const int regions = wish.onlyRegion < 0 ? ranks - meshRanks : wish.regions.x * wish.regions.y * wish.regions.z;
    const double density = effectiveDensity(system);
    options.regions = regions;
    schedule = chooseListSchedule(system, options, density);
    straying = strayingOf(system, schedule);
    for (constexpr int finest = 64;; options.cellsPerCell *= 2) {
        columns = ColumnGrid::covering(system.start.box, system.topology.atomCount(), density * options.cellsPerCell);
        if (options.cellsPerCell >= finest || canSplit(regions, wish.regions, columns)) break;
    }
    Reach reach{system.start.box, schedule.outerRadius};
    if (const PmeSettings& pme = system.settings.pme; system.settings.hasMesh() && meshRanks == 0)
        reach.ofMesh = straying + reach.box.x.x / pme.grid.x * pme.order / 2;
    split = chooseSplit(regions, wish.regions, columns, reach);
}

Region::Region(gpu::Stream& stream, comm::Transfer& transfer, const System& system, const Atoms& home,
               const ForceOptions& options, const SplitWish& wish)
    : system_(system),
      home_(home),
      plan_(system, options, wish, transfer.ranks().count()),
      route_(transfer),
      migration_(stream, transfer, system, home, plan_.columns, plan_.split, wish.onlyRegion) {
    const comm::Ranks& ranks = transfer.ranks();
    if (system.settings.hasMesh())
        grid_.emplace(stream, transfer, system.settings, wish.meshRanks > 0 ? wish.meshRanks : ranks.count());
    // Enough for a liquid, whose halos end at whole columns on both sides. Making more room later stalls all ranks.
    double share = ranks.index() < plan_.options.regions ? 1 : 0;
    for (int axis = 0; axis < 3; ++axis) {
        const double halo = (axis == 1 ? 1.5 : 2.5) * schedule().outerRadius / system.start.box[axis][axis];
        share *= std::fmin(1, 1. / plan_.split[axis] + halo + 2. / plan_.columns.counts[axis]);
    }
    makeRoom(stream,
             static_cast<int>(share * mostClusters(system.topology.atomCount(), plan_.columns.columnCount())) + 1);
}

void Region::makeRoom(gpu::Stream& stream, int clusters) {
    stream.synchronize();
    forces_.reset();
    atoms_.reset();
    atoms_ = std::make_unique<Atoms>(
        stream, system_, home_,
        Holding{.role = Holding::Role::region, .end = 0, .clusters = clusters, .grid = grid_ ? &*grid_ : nullptr});
    forces_ = std::make_unique<ForceField>(stream, system_, *atoms_, plan_.options);
}

std::vector<std::string> Region::describe() const {
    std::vector<std::string> lines = forces_->describe();
    lines.push_back(fmt::format("Domain decomposition grid {} x {} x {}, separate PME ranks {}", plan_.split.x,
                                plan_.split.y, plan_.split.z, plan_.meshRanks));
    return lines;
}

void Region::search(gpu::Stream& stream, const Tensor& box) {
    const Arrivals arrivals =
        migration_.run(stream, Box<double>::from(box, system_.settings.periodicAxes), schedule().outerRadius, route_);
    if (arrivals.clusters > atoms_->holding().clusters) makeRoom(stream, arrivals.clusters + arrivals.clusters / 8);
    if (grid_) grid_->cover(stream, migration_.blocks(), plan_.columns, box, plan_.straying);
    followBox(stream);
    forces_->startSearch(stream, &arrivals);
    forces_->finishSearch(stream);
}

}  // namespace wavemd::md
