// Free energy: both soft cores under each potential, every listed term, the two ends of the meshes, and moving lambdas.

#include "md/forces/alchemy/alchemy_kernels.hpp"
#include "md/model/perturbation.hpp"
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

/// Their nearest images take a search in the skewed box.
void addDistantPerturbables(System& system) {
    using enum md::InteractionKind;
    md::Topology& topology = system.topology;
    for (int first = 0; first < 48; ++first) {
        const auto atom = [&](int k) { return (3 * first + k * (37 + 2 * first)) % topology.atomCount(); };
        topology.interactions[properDihedral].add({atom(0), atom(1), atom(2), atom(3)},
                                                  {20. + first, 30, 1. + first % 7});
        topology.interactions[restraintBond].add({atom(0), atom(1)}, {0.6, 0.7, 0.9, 100. + first});
        topology.interactions[pair].add({atom(0), atom(1)}, {1e-3, 1e-6});
        topology.interactions[positionRestraint].add({atom(1)}, {0.1, 0.2, 0.3, 30. + first, 40, 50});
        md::excludePair(topology, atom(0), atom(1));
    }
}

/// Each 1-4 pair fades in or out, so that it has a soft core.
void fadeOneFours(System& system) {
    auto& ends = system.topology.interactions[md::InteractionKind::pair].ends;
    for (std::size_t k = 0; k < ends.size(); ++k) ends[k].at(k % 2) = {};
    md::setStandIn(system);
}

/// The mesh's share of near pairs then comes from its series.
void widenGaussians(System& system) { system.settings.pme.tolerance = 0.3; }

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
    add("chains",
        {"alchemy.pairs*", "alchemy.listed*", "alchemy.slots", "alchemy.pick", "alchemy.spread", "alchemy.gather"},
        {chains(perturbed(5))});
    add("gapsys", terms,
        {.input = chains(all({ljMesh, energyGroups, perturbed(3), fadeOneFours, useGapsys})),
         .steps = 2,
         .summation = fixedPoint});
    add("squared", terms,
        {.input = chains(all({reactionField, forceSwitch(), perturbed(7), squareLambda, addStates})), .steps = 2});
    add("distant", terms,
        {.input = chains(all({addDistantPerturbables, ljMesh, perturbed(3), fadeOneFours})), .steps = 2});
    add("switched", terms,
        {.input = salt(45, all({potentialSwitch(), shorterLj, widenGaussians, perturbed(2)})), .steps = 2});
    add("walls", ends, {.input = salt(45, all({addWalls, perturbed(4), growOneLambda})), .summation = fixedPoint});
    add("water", {"alchemy.pick"}, {water(all({quickBarostat(2), perturbed(10)}))});
    add("growth", update, {assortment(true, all({perturbed(4), growThroughStates}))});
    add("verlet", update,
        {assortment(false, all({integratedBy(md::Integrator::velocityVerlet), perturbed(3), growThroughStates}))});
    add("pull", {"pull.locate"},
        {.input = pulled(smoothArgon(all({perturbed(4), growThroughStates})), addGrowingUmbrella), .steps = 2});
    checks.push_back(
        withHugeForces("huge.alchemy", {"alchemy.pairs*", "alchemy.listed*", "alchemy.gather"}, chains(perturbed(5))));
    checks.push_back(
        withHugeForces("huge.alchemy.distant", terms, chains(all({addDistantPerturbables, perturbed(2)})), 0x1p31));
    return checks;
}

}  // namespace wavemd::verify
