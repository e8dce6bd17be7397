#include "md/forces/pairs/nonbonded.hpp"

#include <fmt/core.h>

#include "gpu/launch.hpp"
#include "md/model/system.hpp"

namespace wavemd::md {
namespace {

PairForm fastestPairForm(const Settings& settings, bool hasEwaldFit) {
    const Modifier modifier = settings.vdw.modifier;
    // Minimisation meets atoms that overlap, and only the general form bounds their distance.
    if (settings.integrator == Integrator::steepestDescent || settings.vdw.kind == VdwKind::pme ||
        settings.vdw.cutOff != settings.coulomb.cutOff || modifier == Modifier::potentialSwitch) {
        return PairForm::general;
    }
    if (settings.coulomb.kind != CoulombKind::pme) {
        return modifier == Modifier::forceSwitch ? PairForm::general : PairForm::reactionField;
    }
    if (!hasEwaldFit) return PairForm::general;
    return modifier == Modifier::forceSwitch ? PairForm::ewaldForceSwitch : PairForm::ewald;
}

void sumClusterTotals(gpu::Stream& stream, const PairArguments& a) {
    const int items = static_cast<int>(a.clusterTotals.size()) / SumClusterTotals::clustersPerItem + 1;
    gpu::launch(stream, gpu::items(items),
                SumClusterTotals{a.list.innerCounts, a.clusterTotals, a.atoms.totals, items});
}

template <PairForm form>
void launchPairForces(gpu::Stream& stream, const PairArguments& arguments, const ForcePlan& plan) {
    gpu::Grid grid = gpu::waves(arguments.list.innerCounts.size());
    const int wavesPerBlock = pairBlockSize / stream.device().properties().waveSize;
    grid.dynamicSharedBytes =
        sizeof(float) * stagedLjRowLength(form) * arguments.parameters.ljTypeCount * wavesPerBlock;
    if (plan.totals && plan.virialAlone && form != PairForm::general) {
        gpu::launch(stream, grid, AddPairForces<form, PairWork::virial>{arguments});
    } else if (plan.totals) {
        gpu::launch(stream, grid, AddPairForces<form, PairWork::totals>{arguments});
    } else if (form != PairForm::general && arguments.atoms.forces.fixed.empty()) {
        gpu::launch(stream, grid, AddPairForces<form, PairWork::floatForces>{arguments});
    } else {
        gpu::launch(stream, grid, AddPairForces<form, PairWork::forces>{arguments});
    }
    if (plan.totals) sumClusterTotals(stream, arguments);
}

}  // namespace

Nonbonded::Nonbonded(gpu::Stream& stream, const System& system, const AtomsView& atoms, const ForceOptions& options)
    : Nonbonded(stream, system, atoms, options, LjTypes(system.topology), effectiveDensity(system)) {}

Nonbonded::Nonbonded(gpu::Stream& stream, const System& system, const AtomsView& atoms, const ForceOptions& options,
                     const LjTypes& types, double density)
    : atoms_(atoms),
      schedule_(chooseListSchedule(system, options, density)),
      sort_(stream, ColumnGrid::covering(system.start.box, system.topology.atomCount(), density), types.ofAtom),
      list_(stream, system.topology.exclusions, atoms, sort_.view(), schedule_.outerRadius),
      clusterTotals_(stream.device(), sort_.view().count) {
    setParameters(stream, system, types);
}

void Nonbonded::setParameters(gpu::Stream& stream, const System& system, const LjTypes& types) {
    const Settings& settings = system.settings;
    std::vector<Float2> ljTable;
    for (const LennardJones& lj : types.table) {
        const auto scaledLj = ScaledLj<float>::from(lj);
        ljTable.push_back({scaledLj.six, scaledLj.twelve});
    }
    ljTable_ = gpu::toDevice(stream, ljTable);
    if (settings.vdw.kind == VdwKind::pme) {
        std::vector<float> table;
        for (int i = 0; i < types.count; ++i) {
            for (int j = 0; j < types.count; ++j) {
                table.push_back(static_cast<float>(
                    meshC6(types.withItself(i), types.withItself(j), settings.pme.ljCombinationRule)));
            }
        }
        meshC6Table_ = gpu::toDevice(stream, table);
    }
    groupOfAtom_ = gpu::toDevice(stream, system.topology.energyGroups.numbers);

    const bool ewald = settings.coulomb.kind == CoulombKind::pme;
    const std::optional<EwaldFit> fit =
        ewald ? fitEwald(makePairConstants<double>(settings).ewaldBeta, settings.coulomb.cutOff) : std::nullopt;
    form_ = types.count <= mostStagedLjTypes ? fastestPairForm(settings, fit.has_value()) : PairForm::general;
    parameters_ = {.constants = makePairConstants<float>(settings),
                   .fit = fit.value_or(EwaldFit{}),
                   .coulombSelfEnergy = static_cast<float>(coulombSelfEnergy(settings)),
                   .ljTypeCount = types.count,
                   .ljTable = ljTable_.span(),
                   .ewald = ewald,
                   .ljModifier = settings.vdw.modifier,
                   .ljSelfEnergy = static_cast<float>(ljSelfEnergy(settings)),
                   .meshC6Table = meshC6Table_.span(),
                   .groupCount = system.topology.energyGroups.count(),
                   .groupOfAtom = groupOfAtom_.span()};
}

void Nonbonded::finishSearch(gpu::Stream& stream) {
    list_.finishSearch(stream);
    isPruned_ = false;
}

void Nonbonded::addForces(gpu::Stream& stream, const ForcePlan& plan) {
    const int rollingInterval = schedule_.pruneInterval < schedule_.searchInterval ? schedule_.pruneInterval : 0;
    const PairArguments arguments{atoms_,
                                  list_.view(),
                                  sort_.view().ljTypeOfSlot,
                                  parameters_,
                                  {static_cast<float>(schedule_.innerRadius), isPruned_ ? rollingInterval : 1},
                                  clusterTotals_.span()};
    isPruned_ = true;
    const bool needsGroups = plan.totals && !plan.virialAlone && parameters_.groupCount > 1;
    switch (needsGroups ? PairForm::general : form_) {
        case PairForm::ewald: return launchPairForces<PairForm::ewald>(stream, arguments, plan);
        case PairForm::ewaldForceSwitch: return launchPairForces<PairForm::ewaldForceSwitch>(stream, arguments, plan);
        case PairForm::reactionField: return launchPairForces<PairForm::reactionField>(stream, arguments, plan);
        case PairForm::general: return launchPairForces<PairForm::general>(stream, arguments, plan);
    }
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
