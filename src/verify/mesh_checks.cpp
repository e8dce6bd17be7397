// Spreading, the FFT, the solve and gathering.

#include <fmt/core.h>

#include "verify/short_run.hpp"

namespace wavemd::verify {
namespace {

using md::System;

Check onGrid(Int3 grid, Input (*input)(const Change&)) {
    const auto setGrid = [grid](System& system) { system.settings.pme.grid = grid; };
    return againstReference(fmt::format("grid.{}x{}x{}", grid.x, grid.y, grid.z), {"fft.*", "pme.solve*"},
                            {.input = input(setGrid), .steps = 1});
}

/// Between them the grids give every radix to each kernel of the FFT, with twiddles and without.
void addRadixChecks(std::vector<Check>& checks) {
    for (const Int3 grid :
         {Int3{26, 33, 40}, Int3{33, 26, 9}, Int3{20, 42, 34}, Int3{42, 72, 8}, Int3{72, 120, 6}, Int3{120, 16, 7},
          Int3{272, 8, 8}, Int3{98, 75, 4}, Int3{4, 128, 104} /* five launches */}) {
        checks.push_back(onGrid(grid, [](const Change& change) { return water(change); }));
    }
    for (const auto& [shorter, longer] : {std::pair{35, 256}, {49, 169}, {81, 144}, {100, 121}}) {
        for (const Int3 grid : {Int3{shorter, longer, 4}, Int3{longer, shorter, 4}}) {
            checks.push_back(onGrid(grid, [](const Change& change) { return salt(45, change); }));
        }
    }
}

/// The cells along x are so narrow that atoms leave the margins of their bricks between two searches.
Change withStrays(int order, md::VdwKind lj) {
    return [=](System& system) {
        system.settings.pme.order = order;
        system.settings.pme.grid = {480, 12, 12};
        system.settings.vdw.kind = lj;
        for (Float3& velocity : system.start.v) velocity.x *= 10;
    };
}

void useLjMeshOfOddDepth(System& system) {
    system.settings.vdw.kind = md::VdwKind::pme;
    system.settings.pme.grid = {14, 12, 15};
}

void addOrderChecks(std::vector<Check>& checks) {
    for (const int order : {3, 5, 6}) {
        const std::string name = fmt::format("order-{}", order);
        const Change setOrder = [order](System& system) { system.settings.pme.order = order; };
        checks.push_back(againstReference("water." + name, {"pme.*." + name}, {.input = water(setOrder), .steps = 1}));
        checks.push_back(withHugeForces("huge." + name, {"pme.*." + name}, salt(45, setOrder)));
    }
    for (const int order : {3, 4, 5, 6}) {
        const std::string name = fmt::format("strays.order-{}", order);
        const std::vector<std::string> aims{"pme.spread*", "pme.gather*"};
        ShortRun run{.input = salt(45, withStrays(order, md::VdwKind::cutOff)), .steps = 3, .searchInterval = 4};
        checks.push_back(againstReference(name, aims, run));
        run.input = salt(45, withStrays(order, md::VdwKind::pme));
        run.summation = fixedPoint;
        checks.push_back(againstReference(name + ".fixed-point", aims, run));
        checks.push_back(
            withHugeForces("huge." + name, {"pme.gather*"}, salt(45, withStrays(order, md::VdwKind::cutOff))));
    }
}

}  // namespace

std::vector<Check> meshChecks() {
    std::vector<Check> checks;
    addRadixChecks(checks);
    addOrderChecks(checks);
    checks.push_back(
        againstReference("grid.odd-lj", {"pme.solve.general"}, {.input = salt(45, useLjMeshOfOddDepth), .steps = 1}));
    return checks;
}

}  // namespace wavemd::verify
