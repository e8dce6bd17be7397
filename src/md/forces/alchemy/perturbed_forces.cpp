#include "md/forces/alchemy/perturbed_forces.hpp"

#include <bit>

#include "md/atoms/with_totals.hpp"

namespace wavemd::md {
namespace {

std::vector<AtomEnds> endsOfAtoms(const Topology& topology) {
    const auto small = [](int type) { return static_cast<std::uint16_t>(type); };  // as in a .tpr
    std::vector<AtomEnds> ends;
    for (int atom = 0; atom < topology.atomCount(); ++atom) {
        const std::uint16_t type = small(topology.ljTypes[atom]);
        ends.push_back({{topology.charges[atom], topology.charges[atom]}, {type, type}, 0});
    }
    for (const PerturbedAtom& perturbed : topology.perturbedAtoms)
        ends[perturbed.atom] = {perturbed.charge, {small(perturbed.ljType[0]), small(perturbed.ljType[1])}, 1};
    return ends;
}

std::vector<Float4> ljOfAllTypes(const System& system) {
    const Topology& topology = system.topology;
    std::vector<Float4> table;
    for (int i = 0; i < topology.ljTypeCount; ++i) {
        for (int j = 0; j < topology.ljTypeCount; ++j) {
            const auto lj = ScaledLj<float>::from(topology.lj(i, j));
            const double onMesh =
                system.settings.vdw.kind == VdwKind::pme
                    ? meshC6(topology.lj(i, i), topology.lj(j, j), system.settings.pme.ljCombinationRule)
                    : 0;
            table.push_back({lj.six, lj.twelve, static_cast<float>(onMesh), 0});
        }
    }
    return table;
}

MixedLists<float> ownLists(const System& system, const Holding& holding) {
    if (holding.isRegion()) return {};
    const auto all = MixedLists<float>::of(system);
    const auto firstOfPair = [](const ListedPair<float>& pair) { return pair.atoms.x; };
    return {holding.own(all.bonded, [](const MixedBonded<float>& term) { return term.atoms[0]; }),
            holding.own(all.restraints, [](const MixedRestraint<float>& term) { return term.start.atom; }),
            holding.own(all.oneFours, firstOfPair), holding.own(all.exclusions, firstOfPair)};
}

/// An item takes its entries one by one, so a small system needs many to fill the device.
constexpr std::size_t enoughPickers = 1 << 17, fewestPerCluster = 16, mostPerCluster = 64;

std::size_t pickersPerCluster(std::size_t clusters) {
    return std::bit_ceil(std::clamp(enoughPickers / (clusters + 1), fewestPerCluster, mostPerCluster));
}

/// The list of a region may have any number of clusters up to this one.
std::size_t mostPickers(std::size_t clusters) {
    return std::clamp(2 * enoughPickers, fewestPerCluster * clusters, mostPerCluster * clusters);
}

std::vector<PerLambda<float>> inFloats(const std::vector<Lambdas>& states) {
    std::vector<PerLambda<float>> rounded(states.size());
    std::ranges::transform(states, rounded.begin(), &Lambdas::as<float>);
    return rounded;
}

}  // namespace

PerturbedForces::PerturbedForces(gpu::Stream& stream, const System& system, const Atoms& atoms,
                                 const PairListView& list)
    : PerturbedForces(stream, system, atoms,
                      system.topology.perturbedAtoms.empty() ? 0 : mostPickers(list.innerCounts.size()),
                      ownLists(system, atoms.holding())) {}

PerturbedForces::PerturbedForces(gpu::Stream& stream, const System& system, const Atoms& atoms,
                                 std::size_t pickingItems, const MixedLists<float>& lists)
    : endsOfAtom_(gpu::toDevice(stream, endsOfAtoms(system.topology))),
      endsOfSlot_(stream.device(), atoms.view().xq.size()),
      ljTable_(gpu::toDevice(stream, ljOfAllTypes(system))),
      groupOfAtom_(gpu::toDevice(stream, system.topology.energyGroups.numbers)),
      exactStates_(gpu::toDevice(stream, system.settings.alchemy.states)),
      states_(gpu::toDevice(stream, inFloats(system.settings.alchemy.states))),
      differences_(atoms.differences()),
      bonded_(gpu::toDevice(stream, lists.bonded)),
      restraints_(gpu::toDevice(stream, lists.restraints)),
      oneFours_(gpu::toDevice(stream, lists.oneFours)),
      exclusions_(gpu::toDevice(stream, lists.exclusions)),
      scan_(stream.device(), pickingItems),
      counts_(stream.device(), pickingItems),
      starts_(stream.device(), pickingItems + 1),
      growth_{atoms.view(), exactStates_.span(), system.settings.alchemy.startProgress(), system.settings.alchemy.rate},
      listed_{.atoms = atoms.view(),
              .groups = {groupOfAtom_.span(), system.topology.energyGroups.count()},
              .potential = softPotential<float>(system.settings),
              .bonded = bonded_.span(),
              .restraints = restraints_.span(),
              .oneFours = oneFours_.span(),
              .exclusions = exclusions_.span()},
      pairs_{.atoms = atoms.view(),
             .groups = listed_.groups,
             .potential = listed_.potential,
             .ends = endsOfSlot_.span(),
             .ljTable = ljTable_.span(),
             .ljTypeCount = system.topology.ljTypeCount,
             .count = starts_.span().subspan(0, 1)} {}

void PerturbedForces::onNewSlots(gpu::Stream& stream) {
    gpu::launch(stream, gpu::items(endsOfSlot_.size()),
                FindSlotEnds{pairs_.atoms.atomOfSlot, endsOfAtom_.span(), endsOfSlot_.span()});
}

void PerturbedForces::pickPairs(gpu::Stream& stream, const PairListView& list, double radius) {
    if (counts_.size() == 0) return;
    const std::size_t perCluster = pickersPerCluster(list.innerCounts.size());
    const gpu::DeviceSpan<int> counts = counts_.span().subspan(0, perCluster * list.innerCounts.size());
    const gpu::DeviceSpan<int> starts = starts_.span().subspan(0, counts.size() + 1);
    PickPairs picking{pairs_.atoms, list, endsOfSlot_.span(),          static_cast<float>(radius), counts,
                      starts,       {},   static_cast<int>(perCluster)};
    gpu::launch(stream, gpu::items(counts.size()), picking);
    scan_.run(stream, counts, starts);
    pairs_.count = starts.subspan(counts.size(), 1);
    const std::size_t count = gpu::toHost(stream, pairs_.count)[0];
    if (count > picked_.size()) picked_ = {stream.device(), count + count / 8};
    pairs_.pairs = picking.pairs = picked_.span();
    gpu::launch(stream, gpu::items(counts.size()), picking);
}

void PerturbedForces::growLambdas(gpu::Stream& stream) const {
    if (growth_.rate != 0) gpu::launch(stream, gpu::items(1), growth_);
}

template <class Terms>
void PerturbedForces::add(gpu::Stream& stream, std::size_t items, const Terms& terms, const ForcePlan& plan) const {
    launchTerms(stream, items, terms, plan.totals);
    if (!plan.totals || plan.virialAlone) return;
    constexpr std::size_t most = InOtherStates<Terms>::mostStates;
    for (std::size_t first = 0; first < states_.size(); first += most) {
        const std::size_t count = std::min(most, states_.size() - first);
        gpu::launch(
            stream, gpu::items(items),
            InOtherStates<Terms>{terms, states_.span().subspan(first, count), differences_.subspan(first, count)});
    }
}

void PerturbedForces::addForces(gpu::Stream& stream, const ForcePlan& plan) const {
    add(stream, picked_.size(), pairs_, plan);
    add(stream, bonded_.size() + restraints_.size() + oneFours_.size() + exclusions_.size(), listed_, plan);
}

}  // namespace wavemd::md
