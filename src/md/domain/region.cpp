#include "md/domain/region.hpp"
#include "md/atoms/slots.hpp"

#include <fmt/core.h>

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

Region::Region(gpu::Stream& stream, comm::Transfer& transfer, const System& system, const Atoms& home,
               const ForceOptions& options, const SplitWish& wish)
    : ranks_(transfer.ranks()),
      system_(system),
      home_(home),
      options_(options),
      meshRanks_(wish.meshRanks),
      onlyRegion_(wish.onlyRegion),
      charges_(system.topology.charges),
      route_(transfer) {
    const Settings& settings = system.settings;
    const double density = effectiveDensity(system);
    schedule_ = chooseListSchedule(system, options, density);
    straying_ = strayingOf(system, schedule_);
    const int regions =
        onlyRegion_ < 0 ? ranks_.count() - meshRanks_ : wish.regions.x * wish.regions.y * wish.regions.z;
    for (constexpr int finest = 64;; options_.cellsPerCell *= 2) {
        columns_ = ColumnGrid::covering(system.start.box, system.topology.atomCount(), density * options_.cellsPerCell);
        if (options_.cellsPerCell >= finest || canSplit(regions, wish.regions, columns_)) break;
    }
    split_ = chooseSplit(regions, wish.regions, columns_, system.start.box, schedule_.outerRadius);
    for (const PerturbedAtom& perturbed : system.topology.perturbedAtoms) charges_[perturbed.atom] = 0;
    if (settings.coulomb.kind == CoulombKind::pme || settings.vdw.kind == VdwKind::pme)
        grid_.emplace(stream, transfer, settings, meshRanks_ > 0 ? meshRanks_ : ranks_.count());
    // Enough for the first search of a liquid, whose regions hold at most this share of the box.
    double share = 1;
    for (int axis = 0; axis < 3; ++axis)
        share *= std::fmin(
            1, 1. / split_[axis] + (axis == 1 ? 1.5 : 2.5) * schedule_.outerRadius / system.start.box[axis][axis]);
    const bool hasBlock = ranks_.index() < ranks_.count() - meshRanks_;
    makeRoom(
        stream,
        hasBlock ? static_cast<int>(share * mostClusters(system.topology.atomCount(), columns_.columnCount())) + 1 : 1);
}

void Region::makeRoom(gpu::Stream& stream, int clusters) {
    stream.synchronize();
    forces_.reset();
    atoms_.reset();
    atoms_ = std::make_unique<Atoms>(
        stream, system_, home_,
        Holding{.role = Holding::Role::region, .end = 0, .clusters = clusters, .grid = grid_ ? &*grid_ : nullptr});
    forces_ = std::make_unique<ForceField>(stream, system_, *atoms_, options_);
}

std::vector<std::string> Region::describe() const {
    std::vector<std::string> lines = forces_->describe();
    lines.push_back(fmt::format("Domain decomposition grid {} x {} x {}, separate PME ranks {}", split_.x, split_.y,
                                split_.z, meshRanks_));
    return lines;
}

void Region::search(gpu::Stream& stream, std::span<const int> bins, const Tensor& box) {
    const Topology& topology = system_.topology;
    const int first = home_.holding().first;
    std::vector<Traveller> own(bins.size());
    for (int slot = 0; slot < std::ssize(bins); ++slot) own[slot] = {first + slot, bins[slot]};
    const auto workOf = [&](int atom) {
        return topology.lj(topology.ljTypes[atom], topology.ljTypes[atom]).c12 != 0 ? 3 : 2;
    };
    const Partition partition(columns_, split_, own, workOf,
                              [&](std::span<std::int64_t> counts) { ranks_.sum(counts); });
    std::vector<std::vector<Traveller>> leaving =
        partition.destinations(own, Box<double>::from(box, system_.settings.periodicAxes), schedule_.outerRadius);
    if (onlyRegion_ >= 0) leaving[0].swap(leaving[onlyRegion_]);
    leaving.resize(ranks_.count());
    std::vector<std::vector<int>> homeSlots(leaving.size());
    for (std::size_t rank = 0; rank < leaving.size(); ++rank) {
        homeSlots[rank].reserve(leaving[rank].size());
        for (const Traveller& each : leaving[rank]) homeSlots[rank].push_back(each.atom - first);
    }

    std::vector<std::size_t> counts;
    std::vector<Arrival> arrivals;
    for (const std::vector<Traveller>& list : comm::swapLists(ranks_, std::move(leaving))) {
        counts.push_back(list.size());
        for (const Traveller& each : list) arrivals.push_back({each.atom, each.bin, charges_[each.atom], 0});
    }
    const std::size_t atoms = arrivals.size();
    const int clusters =
        atoms == 0 ? 0 : partition.settle(partition.blocks()[std::max(ranks_.index(), onlyRegion_)], arrivals);
    if (clusters > atoms_->holding().clusters) makeRoom(stream, clusters + clusters / 8);
    route_.lay(stream, homeSlots, counts, arrivals.size() - atoms);
    if (grid_) {
        grid_->cover(stream, partition.blocks(), columns_, box, straying_);
        grid_->followBox(stream, home_.view().cell);
    }
    const Arrivals placed{gpu::putInto(stream, arrivals_, arrivals), route_.fetchPositions(stream, home_.view()),
                          clusters, route_.slots()};
    forces_->startSearch(stream, &placed);
    forces_->finishSearch(stream);
}

void Region::takePositions(gpu::Stream& stream) {
    if (grid_) grid_->followBox(stream, home_.view().cell);
    route_.sendPositions(stream, home_.view(), atoms_->view());
}

}  // namespace wavemd::md
