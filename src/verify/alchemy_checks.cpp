// Free energy: both soft cores under each potential, every listed term, the two ends of the meshes, and moving lambdas.

#include "md/forces/alchemy/alchemy_kernels.hpp"
#include "verify/couplings.hpp"
#include "verify/potentials.hpp"
#include "verify/pull_inputs.hpp"
#include "verify/short_run.hpp"

namespace wavemd::verify {
namespace {

using md::System;

Change perturbed(int stride) {
    return [=](System& system) { md::addPerturbation(system, stride); };
}

void squareLambda(System& system) { system.settings.alchemy.softCore = {.alpha = 0.7, .power = 2}; }

/// Its radii are long enough to hold many pairs, and some reach the cut-off.
void useGapsys(System& system) {
    system.settings.alchemy.softCore = {
        .kind = md::SoftCoreKind::gapsys, .gapsysLjScale = 1.2, .gapsysCoulombScale = 0.55};
}

/// More than one launch takes.
void addStates(System& system) {
    constexpr int count = md::InOtherStates<md::PerturbedPairs>::mostStates;
    std::vector<md::Lambdas>& states = system.settings.alchemy.states;
    for (int state = 0; state < count; ++state)
        states.push_back(md::lambdasAlong((state + 0.5) / count, std::span(states).first(3)));
}

void growThroughStates(System& system) { system.settings.alchemy.rate = 0.02; }

/// It gets to 1 on the way, and stays there.
void growOneLambda(System& system) {
    md::AlchemySettings& alchemy = system.settings.alchemy;
    alchemy.states.clear();
    alchemy.state = -1;
    alchemy.lambda = 0.97;
    alchemy.rate = 0.02;
}

/// Below, on and beyond the spring of each.
void addRestraintBonds(System& system) {
    for (int k = 0; k < 12; ++k)
        system.topology.interactions[md::InteractionKind::restraintBond].add({k, k + 20}, {0.6, 0.65, 0.9, 100. + k});
}

void addWalls(System& system) { md::addWalls(system, md::WallKind::nineThree); }

void addGrowingUmbrella(PullBuilder& pull) {
    const int from = pull.group({0.3, 0.3, 0.35}, 1);
    pull.coordinate(pull::Geometry::distance, {from, pull.group({0.5, 0.4, 0.5}, 1)}, 0.1).forceConstantChange = 700;
}

}  // namespace

std::vector<Check> alchemyChecks() {
    std::vector<Check> checks;
    const auto add = [&](const std::string& name, std::vector<std::string> aims, const ShortRun& run) {
        checks.push_back(againstReference("alchemy." + name, std::move(aims), run));
    };
    const std::vector<std::string> terms{"alchemy.pairs*", "alchemy.listed*"};
    const std::vector<std::string> ends{"alchemy.copy", "alchemy.mix"};
    const std::vector<std::string> update{"alchemy.lambdas", "alchemy.update", "alchemy.kinetic"};
    add("chains", {"alchemy.pairs*", "alchemy.listed*", "alchemy.slots", "alchemy.pick", "alchemy.copy", "alchemy.mix"},
        {chains(perturbed(5))});
    add("gapsys", terms,
        {.input = chains(all({ljMesh, energyGroups, perturbed(3), useGapsys})), .steps = 2, .summation = fixedPoint});
    add("squared", terms,
        {.input = chains(all({reactionField, forceSwitch(), perturbed(7), squareLambda, addStates})), .steps = 2});
    add("switched", terms,
        {.input = salt(45, all({potentialSwitch(), shorterLj, addRestraintBonds, perturbed(2)})), .steps = 2});
    add("walls", ends, {.input = salt(45, all({addWalls, perturbed(4), growOneLambda})), .summation = fixedPoint});
    add("water", {"alchemy.pick"}, {water(all({quickBarostat(2), perturbed(10)}))});
    add("growth", update, {assortment(true, all({perturbed(4), growThroughStates}))});
    add("verlet", update,
        {assortment(false, all({integratedBy(md::Integrator::velocityVerlet), perturbed(3), growThroughStates}))});
    add("pull", {"pull.locate"},
        {.input = pulled(smoothArgon(all({perturbed(4), growThroughStates})), addGrowingUmbrella), .steps = 2});
    checks.push_back(
        withHugeForces("huge.alchemy", {"alchemy.pairs*", "alchemy.listed*", "alchemy.mix"}, chains(perturbed(5))));
    return checks;
}

}  // namespace wavemd::verify
