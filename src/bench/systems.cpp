#include "bench/systems.hpp"

#include <fmt/format.h>

#include <array>
#include <numeric>

#include "base/error.hpp"
#include "io/built_in_input.hpp"
#include "md/model/tiling.hpp"

namespace wavemd::bench {
namespace {

constexpr std::array builtInBenchList{
    BuiltInBench{"amber-2k", "bench-amber", {1, 1, 1}},       BuiltInBench{"amber-30k", "bench-amber", {3, 3, 2}},
    BuiltInBench{"pull-30k", "bench-amber", {3, 3, 2}, true}, BuiltInBench{"amber-107k", "bench-amber", {4, 4, 4}},
    BuiltInBench{"charmm-107k", "bench-charmm", {4, 4, 4}},   BuiltInBench{"amber-854k", "bench-amber", {8, 8, 8}},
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

}  // namespace

io::RunInput BuiltInBench::make() const {
    io::RunInput input = io::readBuiltInInput(unit);
    if (pulls) input.pull = umbrellaBetweenTiles(input.system);
    input.system = md::tiled(input.system, tiles);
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
