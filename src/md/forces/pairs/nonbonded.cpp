#include "md/forces/pairs/nonbonded.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/error.hpp"
#include "gpu/launch.hpp"
#include "md/model/natural_units.hpp"
#include "md/model/system.hpp"

namespace wavemd::md {
namespace {

LjForm ljFormOf(const VdwSettings& vdw) {
    if (vdw.kind == VdwKind::pme) return LjForm::mesh;
    if (vdw.modifier == Modifier::forceSwitch) return LjForm::forceSwitch;
    return vdw.modifier == Modifier::potentialSwitch ? LjForm::potentialSwitch : LjForm::shifted;
}

/// What a step without totals needs.
PairTask taskOf(const PairParameters& p, const ForceSums& sums) {
    const CoulombForm ewald = p.fit.coarseSuffices ? CoulombForm::coarseEwald : CoulombForm::fineEwald;
    const float ljExcess = p.constants.vdwCutOff2 - p.constants.coulombCutOff2;
    const CutOffs unequal = ljExcess < 0 ? CutOffs::shorterLj : CutOffs::any;
    return {.coulomb = p.ewald ? ewald : CoulombForm::field,
            .lj = p.ljForm,
            .yield = PairYield::forces,
            .sums = sums.fixed.empty() ? PairSums::floats : PairSums::fixedPoint,
            .cutOffs = ljExcess == 0 ? CutOffs::equal : unequal};
}

/// A GPU takes a float below the normal range as 0. That does no harm where the term, at a tenth of an atom's diameter,
/// is below the rounding of other forces.
float checkedCoefficient(double value, int power, const NaturalUnits& units) {
    const auto rounded = static_cast<float>(value);
    if (value != 0 && !std::isnormal(rounded) &&
        !(std::abs(value) * std::pow(units.length / 10, -power - 1) <= 1e-7 * units.force)) {
        throw Error(
            fmt::format("A Lennard-Jones c{} of about {:.0e} is beyond single precision.", power, value / power));
    }
    return rounded;
}

std::vector<Float4> ljTableOf(const LjTypes& types, const System& system) {
    const Settings& settings = system.settings;
    const auto constants = makePairConstants<double>(settings);
    const NaturalUnits units = naturalUnits(system);
    std::vector<Float4> table;
    table.reserve(types.table.size());
    for (int i = 0; i < types.count; ++i) {
        for (int j = 0; j < types.count; ++j) {
            const auto lj = ScaledLj<double>::from(types.table[table.size()]);
            auto [third, fourth] = forceSwitchOf(lj, constants);
            if (settings.vdw.kind == VdwKind::pme)
                third = meshC6(types.withItself(i), types.withItself(j), settings.pme.ljCombinationRule);
            table.push_back({checkedCoefficient(lj.six, 6, units), checkedCoefficient(lj.twelve, 12, units),
                             static_cast<float>(third), static_cast<float>(fourth)});
        }
    }
    return table;
}

template <int variant>
void launchVariant(gpu::Stream& stream, const gpu::Grid& grid, const PairArguments& arguments) {
    gpu::launch(stream, grid, AddPairForces<variant>{arguments});
}

constexpr auto launchOfVariant = []<int... variants>(std::integer_sequence<int, variants...>) {
    return std::array{&launchVariant<variants>...};
}(std::make_integer_sequence<int, pairVariantCount>());

void launchPairForces(gpu::Stream& stream, const PairTask& need, PairArguments arguments, int clustersPerLaunch) {
    const int variant = pairVariantFor(need);
    const gpu::DeviceProperties& device = stream.device().properties();
    const LjForm form = pairVariants.at(variant).task.lj;
    arguments.stagedTypeCount = std::min(arguments.parameters.ljTypeCount,
                                         mostStagedLjTypes(form, device.waveSize, device.sharedBytesPerBlock));
    const int clusters = static_cast<int>(arguments.list.innerCounts.size());
    for (const int most = clustersPerLaunch > 0 ? clustersPerLaunch : clusters; arguments.firstCluster < clusters;
         arguments.firstCluster += most) {
        gpu::Grid grid = gpu::waves(std::min(most, clusters - arguments.firstCluster));
        grid.dynamicSharedBytes = stagedLjBytesPerType(form, device.waveSize) * arguments.stagedTypeCount;
        launchOfVariant.at(variant)(stream, grid, arguments);
    }
}

}  // namespace

Nonbonded::Nonbonded(gpu::Stream& stream, const System& system, const AtomsView& atoms, const ForceOptions& options,
                     int clusters)
    : Nonbonded(stream, system, atoms, options, LjTypes(system.topology), effectiveDensity(system), clusters) {}

Nonbonded::Nonbonded(gpu::Stream& stream, const System& system, const AtomsView& atoms, const ForceOptions& options,
                     const LjTypes& types, double density, int clusters)
    : atoms_(atoms),
      schedule_(chooseListSchedule(system, options, density)),
      sort_(stream, ColumnGrid::covering(system.start.box, system.topology.atomCount(), density * options.cellsPerCell),
            types.ofAtom, clusters),
      list_(stream, system.topology.exclusions, atoms, sort_.view(), schedule_.outerRadius),
      clusterTotals_(stream.device(), sort_.view().count) {
    setParameters(stream, system, types);
}

void Nonbonded::setParameters(gpu::Stream& stream, const System& system, const LjTypes& types) {
    const Settings& settings = system.settings;
    ljTable_ = gpu::toDevice(stream, ljTableOf(types, system));
    groupOfAtom_ = gpu::toDevice(stream, system.topology.energyGroups.numbers);
    const bool ewald = settings.coulomb.kind == CoulombKind::pme;
    const auto constants = makePairConstants<double>(settings);
    parameters_ = {.constants = makePairConstants<float>(settings),
                   .fit = ewald ? fitEwald(constants.ewaldBeta, settings.coulomb.cutOff) : EwaldFit{},
                   // Far below the rounding of any distance that occurs; in an atomistic system, r^-6 stays finite.
                   .leastR2 = static_cast<float>(1e-12 * constants.smallestR2 / smallestPairDistance2),
                   .coulombSelfEnergy = static_cast<float>(coulombSelfEnergy(settings)),
                   .ljSelfEnergy = static_cast<float>(ljSelfEnergy(settings)),
                   .ewald = ewald,
                   .ljForm = ljFormOf(settings.vdw),
                   .ljTypeCount = types.count,
                   .ljTable = ljTable_.span(),
                   .groupCount = system.topology.energyGroups.count(),
                   .groupOfAtom = groupOfAtom_.span()};
}

void Nonbonded::finishSearch(gpu::Stream& stream) {
    list_.finishSearch(stream);
    isPruned_ = false;
}

void Nonbonded::computePairs(gpu::Stream& stream, const ForcePlan& plan) {
    const int rollingInterval = schedule_.pruneInterval < schedule_.searchInterval ? schedule_.pruneInterval : 0;
    PairArguments arguments{.atoms = atoms_,
                            .list = list_.view(),
                            .ljTypeOfSlot = sort_.view().ljTypeOfSlot,
                            .parameters = parameters_,
                            .pruning = {static_cast<float>(schedule_.innerRadius), isPruned_ ? rollingInterval : 1},
                            .clusterTotals = clusterTotals_.span()};
    isPruned_ = true;
    PairTask need = taskOf(parameters_, atoms_.forces);
    const PairYield allEnergies = parameters_.groupCount > 1 ? PairYield::groupEnergies : PairYield::energies;
    if (plan.totals) need.yield = plan.virialAlone ? PairYield::virial : allEnergies;
    launchPairForces(stream, need, arguments, plan.clustersPerLaunch);
}

void Nonbonded::addTotals(gpu::Stream& stream) const {
    const int items = static_cast<int>(list().innerCounts.size()) / SumClusterTotals::clustersPerItem + 1;
    gpu::launch(stream, gpu::items(items),
                SumClusterTotals{list().innerCounts, clusterTotals_.span(), atoms_.totals, items});
}

std::vector<std::string> Nonbonded::describe() const {
    const ListSchedule& s = schedule_;
    const auto line = [&](const char* list, const char* action, int interval, double radius) {
        return fmt::format("{} pair list: {} every {} steps, buffer {:.3f} nm, rlist {:.3f} nm", list, action, interval,
                           radius - s.cutOff, radius);
    };
    std::vector<std::string> lines{line("Outer", "searched", s.searchInterval, s.outerRadius)};
    if (s.pruneInterval < s.searchInterval) lines.push_back(line("Inner", "pruned", s.pruneInterval, s.innerRadius));
    if (s.errors.drift > 0) {
        lines.push_back(fmt::format(
            "Missing pairs cause a drift of at most {:.2g} kJ/mol/ps per atom and an error of at most {:.2g} bar",
            s.errors.drift, s.errors.pressure));
    }
    return lines;
}

}  // namespace wavemd::md
