#include "md/domain/migration.hpp"

#include "gpu/launch.hpp"
#include "md/atoms/slots.hpp"
#include "md/model/interaction_table.hpp"

namespace wavemd::md {
namespace {

/// Pairs with LJ take longer.
std::vector<int> workOfAtoms(const Topology& topology, const Holding& home) {
    std::vector<int> work;
    for (int atom = home.first; atom < home.end; ++atom)
        work.push_back(topology.lj(topology.ljTypes[atom], topology.ljTypes[atom]).c12 != 0 ? 3 : 2);
    return work;
}

/// Of the listed terms, which run beside the pairs.
std::int64_t burdenOf(const Topology& topology, const Holding& home) {
    constexpr int termsForUnitOfWork = 6;
    std::int64_t terms = 0;
    for (const InteractionRow& row : interactionTable) {
        if (row.family == Family::constraint || row.family == Family::site) continue;
        const InteractionList& list = topology.interactions[row.kind];
        for (std::size_t i = 0; i < list.size(); ++i) terms += home.owns(list.atoms(i)[0]) ? 1 : 0;
    }
    return terms / termsForUnitOfWork;
}

}  // namespace

Migration::Migration(gpu::Stream& stream, comm::Transfer& transfer, const System& system, const Atoms& home,
                     const ColumnGrid& columns, const Int3& split, int onlyRegion)
    : transfer_(transfer),
      home_(home),
      columns_(columns),
      split_(split),
      onlyRegion_(onlyRegion),
      items_(static_cast<int>(home.ownSlots()) / RouteAtoms::atomsPerItem + 1),
      burdens_(std::size_t{1} * split.x * split.y * split.z),
      workOfAtom_(gpu::toDevice(stream, workOfAtoms(system.topology, home.holding()))),
      bins_(stream.device(), home.ownSlots()),
      pillarOfColumn_(stream.device(), columns.columnCount()),
      counts_(stream.device(), std::size_t{1} * items_ * transfer.ranks().count()),
      places_(stream.device(), counts_.size() + 1),
      scan_(stream.device(), counts_.size()),
      listStarts_(stream.device(), transfer.ranks().count() + 1) {
    if (const std::size_t rank = transfer.ranks().index(); rank < burdens_.size())
        burdens_[rank] = burdenOf(system.topology, home.holding());
}

void Migration::wrap(gpu::Stream& stream) {
    gpu::launch(stream, gpu::items(bins_.size()), WrapHome{home_.view(), columns_, bins_.span()});
}

Arrivals Migration::run(gpu::Stream& stream, const Box<double>& box, double radius, Route& route) {
    drawBorders(stream);
    const gpu::DeviceSpan<Arrival> leaving = listLeaving(stream, needsOf(blocks_, columns_, box, radius), route);
    const std::size_t rank = transfer_.ranks().index();
    const Block own = rank < blocks_.size() ? blocks_[rank] : Block{};
    const std::size_t mostFillers =
        std::size_t{2} * (clusterSize - 1) * (own.high.x - own.low.x) * (own.high.y - own.low.y);
    const std::size_t atoms = route.atomsComing();
    const gpu::DeviceSpan<const Float3> positions = route.postArrivals(
        stream, home_.view(), leaving, gpu::roomFor(stream.device(), arrivals_, atoms + mostFillers));
    transfer_.exchange(stream);
    Arrivals arrivals = settle(stream, own, atoms);
    arrivals.positions = positions;
    arrivals.slots = route.slots(stream.device(), arrivals.list.size());
    return arrivals;
}

std::vector<std::int64_t> Migration::workOfAllHomes(gpu::Stream& stream, gpu::DeviceSpan<const int> pillars,
                                                    int places) {
    const gpu::DeviceSpan<int> tally = gpu::roomFor(stream.device(), tally_, places);
    gpu::clear(stream, tally);
    gpu::launch(stream, gpu::items(bins_.size()),
                CountWork{bins_.span(), workOfAtom_.span(), pillars, tally, columns_.counts.z});
    const std::vector<int> own = gpu::toHost(stream, tally);
    std::vector<std::int64_t> work(own.begin(), own.end());
    transfer_.ranks().sum(work);
    return work;
}

void Migration::drawBorders(gpu::Stream& stream) {
    if (blocks_.empty()) transfer_.ranks().sum(burdens_);
    Partition partition(columns_, split_, workOfAllHomes(stream, {}, columns_.columnCount()), burdens_);
    pillars_ = partition.pillarOfColumn();
    gpu::upload(stream, pillars_, pillarOfColumn_.span());
    if (split_.z > 1)
        partition.cutPillars(workOfAllHomes(stream, pillarOfColumn_.span(), split_.x * split_.y * columns_.counts.z));
    blocks_ = onlyRegion_ < 0 ? partition.blocks() : std::vector{partition.blocks()[onlyRegion_]};
}

gpu::DeviceSpan<Arrival> Migration::listLeaving(gpu::Stream& stream, const Needs& needs, Route& route) {
    RouteAtoms routing{.atoms = home_.view(),
                       .bins = bins_.span(),
                       .needStarts = gpu::putInto(stream, needStarts_, needs.starts),
                       .needs = gpu::putInto(stream, needs_, needs.all),
                       .binsInColumn = columns_.counts.z,
                       .items = items_,
                       .places = counts_.span()};
    gpu::clear(stream, counts_.span());
    gpu::launch(stream, gpu::items(items_), routing);
    scan_.run(stream, counts_.span(), places_.span());
    const std::span<int> starts = listStarts_.span();
    for (std::size_t rank = 0; rank < starts.size(); ++rank)
        gpu::download(stream, places_.span().subspan(rank * items_, 1), starts.subspan(rank, 1));
    stream.synchronize();

    std::vector<std::size_t> counts(starts.size() - 1);
    for (std::size_t rank = 0; rank < counts.size(); ++rank) counts[rank] = starts[rank + 1] - starts[rank];
    routing.places = places_.span();
    routing.homeSlots = route.lay(stream.device(), counts, comm::swapCounts(transfer_.ranks(), counts));
    routing.leaving = gpu::roomFor(stream.device(), leaving_, routing.homeSlots.size());
    gpu::launch(stream, gpu::items(items_), routing);
    return routing.leaving;
}

/// Orders the columns, and fills the clusters up at the region's floor and ceiling.
Arrivals Migration::settle(gpu::Stream& stream, const Block& block, std::size_t atoms) {
    constexpr std::size_t storeys = SettleArrivals::storeys;
    const gpu::DeviceSpan<int> tally = gpu::roomFor(stream.device(), tally_, storeys * columns_.columnCount());
    gpu::clear(stream, tally);
    gpu::launch(stream, gpu::items(atoms),
                SettleArrivals{arrivals_.span(), pillarOfColumn_.span(), tally, columns_.counts.z, block.pillar,
                               block.low.z, block.high.z});
    const std::vector<int> atomsInStorey = gpu::toHost(stream, tally);
    Arrivals arrivals{.clustersBeforeColumn = std::vector<int>(columns_.columnCount())};
    std::vector<Arrival> fillers;
    const auto addColumns = [&](bool ofPillar) {
        for (int column = 0; column < columns_.columnCount(); ++column) {
            if ((pillars_[column] == block.pillar) != ofPillar) continue;
            arrivals.clustersBeforeColumn[column] = arrivals.clusters;
            for (std::size_t storey = 0; storey < storeys; ++storey) {
                const int count = atomsInStorey[storeys * column + storey];
                const int filled = (count + clusterSize - 1) / clusterSize;
                arrivals.clusters += filled;
                const int top = columns_.bin(column, (storey == 0 ? block.low.z : block.high.z) - 1);
                if (storey < 2) fillers.insert(fillers.end(), filled * clusterSize - count, {-1, top, 0, 0});
            }
        }
        return arrivals.clusters;
    };
    arrivals.listedClusters = addColumns(true);
    addColumns(false);
    gpu::upload(stream, fillers, arrivals_.span().subspan(atoms, fillers.size()));
    arrivals.list = arrivals_.span().subspan(0, atoms + fillers.size());
    return arrivals;
}

}  // namespace wavemd::md
