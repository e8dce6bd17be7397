#include "bench/systems.hpp"

#include <fmt/format.h>

#include <array>
#include <numeric>

#include "base/error.hpp"
#include "io/built_in_input.hpp"
#include "md/model/interaction_table.hpp"
#include "md/model/perturbation.hpp"
#include "md/model/tiling.hpp"

namespace wavemd::bench {
namespace {

constexpr std::array builtInBenchList{
    BuiltInBench{"amber-2k", "bench-amber", {1, 1, 1}},
    BuiltInBench{"amber-30k", "bench-amber", {3, 3, 2}},
    BuiltInBench{"pull-30k", "bench-amber", {3, 3, 2}, true},
    BuiltInBench{.name = "alchemy-30k", .unit = "bench-amber", .tiles = {3, 3, 2}, .decouples = true},
    BuiltInBench{.name = "batch16-7k", .unit = "bench-amber", .tiles = {2, 2, 1}, .members = 16},
    BuiltInBench{"amber-107k", "bench-amber", {4, 4, 4}},
    BuiltInBench{"charmm-107k", "bench-charmm", {4, 4, 4}},
    BuiltInBench{"amber-854k", "bench-amber", {8, 8, 8}},
};

/// Holds the peptides of the first two tiles as far apart along x as they start.
pull::Settings umbrellaBetweenTiles(const md::System& unit) {
    pull::Settings settings{.groups = {{}}};
    for (const int first : {0, unit.topology.atomCount()}) {
        std::vector<int> atoms(unit.topology.moleculeBlocks.front().atomsPerMolecule);
        std::iota(atoms.begin(), atoms.end(), first);
        settings.groups.push_back({.atoms = atoms, .referenceAtom = atoms[atoms.size() / 2]});
    }
    settings.coordinates.push_back(
        {.groups = {1, 2}, .dimensions = {true, false, false}, .initial = unit.start.box.x.x, .forceConstant = 1000});
    return settings;
}

/// The charges go first, and then LJ with a soft core. The run is in the middle of that second leg.
void decoupleFirstMolecule(md::System& system) {
    md::Topology& topology = system.topology;
    const int withoutLj = md::addTypeWithoutLj(topology);
    for (int atom = 0; atom < topology.moleculeBlocks.front().atomsPerMolecule; ++atom) {
        topology.perturbedAtoms.push_back({atom,
                                           {topology.masses[atom], topology.masses[atom]},
                                           {topology.charges[atom], 0},
                                           {topology.ljTypes[atom], withoutLj}});
    }
    for (const md::InteractionRow& row : md::interactionTable) {
        md::InteractionList& list = topology.interactions[row.kind];
        for (const md::InteractionParameters& parameters : list.parameters)
            list.ends.push_back({parameters, parameters});
    }
    constexpr int statesOfLeg = 10;
    md::AlchemySettings& alchemy = system.settings.alchemy;
    alchemy = {.kind = md::FreeEnergy::yes,
               .state = statesOfLeg + statesOfLeg / 2,
               .softCore = {.alpha = 0.5},
               .dhdl = {.neighbours = -1}};
    for (int state = 0; state <= 2 * statesOfLeg; ++state) {
        md::Lambdas& lambdas = alchemy.states.emplace_back();
        lambdas[md::Lambda::coulomb] = std::min(1., 1. * state / statesOfLeg);
        lambdas[md::Lambda::vdw] = std::max(0., 1. * state / statesOfLeg - 1);
    }
    alchemy.separate[md::Lambda::coulomb] = alchemy.separate[md::Lambda::vdw] = true;
    md::setStandIn(system);
}

}  // namespace

io::RunInput BuiltInBench::make() const {
    io::RunInput input = io::readBuiltInInput(unit);
    if (pulls) input.pull = umbrellaBetweenTiles(input.system);
    input.system = md::tiled(input.system, tiles);
    if (decouples) decoupleFirstMolecule(input.system);
    return input;
}

std::span<const BuiltInBench> builtInBenches() { return builtInBenchList; }

const BuiltInBench& findBuiltInBench(const std::string& name) {
    std::vector<std::string> names;
    for (const BuiltInBench& bench : builtInBenchList) {
        if (name == bench.name) return bench;
        names.emplace_back(bench.name);
    }
    throw Error(fmt::format("There is no built-in system '{}'. They are: {}. Give your own .tpr with -s.", name,
                            fmt::join(names, ", ")));
}

}  // namespace wavemd::bench
