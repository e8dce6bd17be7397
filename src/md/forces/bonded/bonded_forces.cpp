#include "md/forces/bonded/bonded_forces.hpp"

#include <optional>

#include "gpu/wave_sizes.hpp"
#include "md/atoms/with_totals.hpp"
#include "md/forces/bonded/bond_graph.hpp"
#include "md/forces/bonded/bonded_kernels.hpp"
#include "md/forces/bonded/cmap.hpp"
#include "md/model/perturbation.hpp"

namespace wavemd::md {
namespace {

constexpr auto firstAtomOf = [](const auto& term) { return term.atoms[0]; };

void appendLooseExclusions(const System& system, std::vector<LoneTerm>& terms) {
    const Topology& topology = system.topology;
    const auto ownLj = [&](int atom) { return topology.lj(topology.ljTypes[atom], topology.ljTypes[atom]); };
    for (const auto [i, j] : looseExclusions(system)) {
        const double c6 = meshC6(ownLj(i), ownLj(j), system.settings.pme.ljCombinationRule);
        terms.push_back({.atoms = {i, j, j, j},
                         .parameters = {static_cast<float>(c6)},
                         .term = EnergyTerm::ljShortRange,
                         .isLooseExclusion = true});
    }
}

}  // namespace

struct BondedForces::Parts {
    CommonTerms common{};
    RareTerms rare{};
    AddPolymerTerms polymer{};
    RemapStrands remap{};
    gpu::DeviceBuffer<Int4> slots;
    std::vector<std::shared_ptr<void>> tables;

    /// Puts `values` on the device for as long as this lives.
    template <class T>
    gpu::DeviceSpan<const T> keep(gpu::Stream& stream, const std::vector<T>& values) {
        const auto buffer = std::make_shared<gpu::DeviceBuffer<T>>(gpu::toDevice(stream, values));
        tables.push_back(buffer);
        return buffer->span();
    }

    void setCmaps(gpu::Stream& stream, const Topology& topology, const Holding& holding) {
        std::vector<Float4> points;
        std::vector<int> firstPoints;
        for (const CmapGrid& grid : topology.cmaps) {
            firstPoints.push_back(static_cast<int>(points.size()));
            for (const Float4& point : cmapPoints<float>(grid)) points.push_back(point);
        }
        const InteractionList& list = topology.interactions[InteractionKind::cmap];
        std::vector<CmapItem> items(list.size());
        for (std::size_t i = 0; i < list.size(); ++i) {
            const auto grid = static_cast<std::size_t>(list.parametersOf(i)[0]);
            items[i] = {{}, firstPoints[grid], topology.cmaps[grid].size};
            std::ranges::copy(list.atoms(i), items[i].atoms.begin());
        }
        common.cmaps = keep(stream, holding.own(items, firstAtomOf));
        common.cmapPoints = keep(stream, points);
    }

    void setStrands(gpu::Stream& stream, Strands& strands, const Holding& holding) {
        std::vector<StrandParts> parts;
        for (std::size_t k = 0; k < strands.atoms.size(); ++k) {
            if (holding.owns(strands.atoms[k].x)) parts.push_back(strands.parts[k]);
        }
        strands.atoms = holding.own(std::move(strands.atoms), &Int4::x);
        slots = gpu::DeviceBuffer<Int4>(stream.device(), strands.atoms.size());
        remap = {common.atoms.slotOfAtom, keep(stream, strands.atoms), slots.span()};
        common.slots = slots.span();
        common.parts = keep(stream, parts);
        common.torsions = keep(stream, strands.torsions);
        common.angles = keep(stream, strands.angles);
        common.bonds = keep(stream, strands.bonds);
        common.pairs = keep(stream, strands.pairs);
        common.firstUreyBradley = strands.firstUreyBradley;
    }
};

BondedForces::BondedForces(gpu::Stream& stream, const System& whole, const Atoms& atoms)
    : parts_(std::make_unique<Parts>()) {
    std::optional<System> part;
    const System& system = whole.settings.alchemy.perturbs() ? part.emplace(unperturbedPart(whole)) : whole;
    const Topology& topology = system.topology;
    CommonTerms& common = parts_->common;
    common.atoms = atoms.view();
    common.groups = {parts_->keep(stream, topology.energyGroups.numbers), topology.energyGroups.count()};
    common.pairCoulombScale =
        static_cast<float>(makePairConstants<double>(system.settings).coulombScale * topology.pairChargeScale);
    const Holding& holding = atoms.holding();
    parts_->setCmaps(stream, topology, holding);
    common.restraints =
        parts_->keep(stream, holding.own(positionRestraints<float>(system), &PositionRestraint<float>::atom));
    common.firstRestraint = gpu::wholeWaves(static_cast<int>(common.cmaps.size()));
    common.firstStrand = common.firstRestraint + gpu::wholeWaves(static_cast<int>(common.restraints.size()));

    Strands strands = makeStrands(topology);
    parts_->setStrands(stream, strands, holding);
    appendLooseExclusions(system, strands.others);
    parts_->rare = {atoms.view(), common.groups, parts_->keep(stream, holding.own(strands.others, firstAtomOf)),
                    makePairConstants<float>(system.settings)};
    const auto polymer = PolymerTerms<float>::of(whole.topology);
    std::vector<float> states;
    for (const Lambdas& state : whole.settings.alchemy.states)
        states.push_back(static_cast<float>(state[Lambda::bonded]));
    parts_->polymer = {atoms.view(), parts_->keep(stream, holding.own(polymer.terms, firstAtomOf)),
                       parts_->keep(stream, polymer.intervals), parts_->keep(stream, states), atoms.differences()};
    onNewSlots(stream);
}

BondedForces::~BondedForces() = default;

void BondedForces::onNewSlots(gpu::Stream& stream) {
    gpu::launch(stream, gpu::items(parts_->slots.size()), parts_->remap);
}

void BondedForces::addForces(gpu::Stream& stream, bool totals) {
    launchTerms(stream, parts_->common.firstStrand + parts_->slots.size(), parts_->common, totals);
    launchTerms(stream, parts_->rare.terms.size(), parts_->rare, totals);
    launchTerms(stream, parts_->polymer.terms.size(), parts_->polymer, totals);
}

}  // namespace wavemd::md
