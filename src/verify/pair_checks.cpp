// Each instance of the pair kernel, with each of its loops and each kind of sum.

#include <algorithm>

#include "md/model/many_types.hpp"
#include "md/model/variants.hpp"
#include "verify/couplings.hpp"
#include "verify/potentials.hpp"
#include "verify/short_run.hpp"

namespace wavemd::verify {
namespace {

using md::System;

struct Form {
    std::string name;
    Change change;
    std::vector<std::string> kernels;
};

void tightEwald(System& system) { system.settings.pme.tolerance = 1e-7; }
void shorterCoulomb(System& system) { system.settings.coulomb.cutOff *= 0.9; }
void idleBarostat(System& system) { system.settings.barostat = {.kind = md::Barostat::berendsen, .interval = 2}; }

/// Lists then end in a loop with LJ.
void giveAllLj(System& system) { std::ranges::fill(system.topology.ljTypes, 0); }

/// More than any card can stage.
void manyTypes(System& system) { md::splitLjTypes(system.topology, 211); }

/// The forms that have an instance for each kind of step.
std::vector<Form> commonForms() {
    return {{"ewald", {}, {"pairs.ewald*"}},
            {"force-switch", forceSwitch(), {"pairs.force-switch*"}},
            {"reaction-field", reactionField, {"pairs.reaction-field*"}}};
}

std::vector<Form> otherForms() {
    return {{"two-cut-offs", shorterLj, {"pairs.ewald.two-cut-offs", "pairs.ewald.fixed-point"}},
            {"fine", all({tightEwald, shorterLj}), {"pairs.ewald.fine", "pairs.ewald.totals"}},
            {"fine.floats", tightEwald, {"pairs.ewald.fine.floats"}},
            {"force-switch.fine", all({tightEwald, shorterLj, forceSwitch()}), {"pairs.force-switch.fine"}},
            {"potential-switch", potentialSwitch(), {"pairs.potential-switch*"}},
            {"potential-switch.fine", all({shorterLj, potentialSwitch()}), {"pairs.potential-switch.fine"}},
            {"lj-pme", all({ljMesh, shorterLj}), {"pairs.lj-pme", "pairs.lj-pme.totals"}},
            {"lj-pme.coarse", ljMesh, {"pairs.lj-pme.coarse"}},
            {"field.force-switch", all({reactionField, forceSwitch()}), {"pairs.reaction-field.force-switch"}},
            {"field.potential-switch",
             all({reactionField, potentialSwitch()}),
             {"pairs.reaction-field.potential-switch", "pairs.general.totals"}}};
}

void addCommonChecks(std::vector<Check>& checks, const Form& form) {
    const std::string kernel = "pairs." + form.name;
    checks.push_back(
        againstReference("water." + form.name, {kernel, kernel + ".totals*", "sums.pairs"}, {water(form.change)}));
    checks.push_back(againstReference("water." + form.name + ".barostat", {kernel + ".virial"},
                                      {water(all({form.change, quickBarostat(1)}))}));
    checks.push_back(againstReference("chains." + form.name + ".fixed-point",
                                      {kernel + ".fixed-point", kernel + ".totals"},
                                      {.input = chains(form.change), .steps = 1, .summation = fixedPoint}));
}

/// The lists are long enough for each loop of a kernel, and last long enough to be pruned at every step.
void addSaltChecks(std::vector<Check>& checks, const Form& form) {
    const Change change = all({form.change, quickBarostat(2)});
    ShortRun run{.input = salt(421, change), .steps = 3, .searchInterval = 50};
    checks.push_back(againstReference("salt." + form.name, form.kernels, run));
    run.summation = fixedPoint;
    checks.push_back(againstReference("salt." + form.name + ".fixed-point", form.kernels, run));
    constexpr double mostAreHuge = 0x1p31;  // so that the lanes of a wave take both ways
    checks.push_back(
        withHugeForces("huge." + form.name, form.kernels, salt(421, all({form.change, idleBarostat})), mostAreHuge));
    checks.push_back(
        withHugeForces("all-huge." + form.name, form.kernels, salt(421, all({form.change, idleBarostat}))));
    run = {.input = salt(131, all({change, giveAllLj})), .steps = 3};
    checks.push_back(againstReference("all-lj." + form.name, form.kernels, run));
    run = {.input = salt(211, all({change, manyTypes})), .steps = 3, .searchInterval = 50};
    checks.push_back(againstReference("types." + form.name, form.kernels, run));
    run.summation = fixedPoint;
    checks.push_back(againstReference("types." + form.name + ".fixed-point", form.kernels, run));
}

void addGeneralChecks(std::vector<Check>& checks) {
    const auto add = [&](const char* name, const Input& input, md::Summation summation = md::Summation::floatAtomics) {
        checks.push_back(
            againstReference(name, {"pairs.general*"}, {.input = input, .steps = 1, .summation = summation}));
    };
    add("general.lj-pme", chains(all({reactionField, ljMesh, energyGroups})), fixedPoint);
    add("general.shifted", salt(211, all({shorterCoulomb, manyTypes, energyGroups})));
    checks.push_back(againstReference("general.pruned", {"pairs.general"},
                                      {.input = salt(421, shorterCoulomb), .steps = 3, .searchInterval = 50}));
    checks.push_back(withHugeForces("huge.general", {"pairs.general"}, salt(131, shorterCoulomb)));
    add("general.force-switch", salt(131, all({shorterCoulomb, forceSwitch()})));
    add("general.potential-switch", salt(131, all({reactionField, shorterLj, potentialSwitch()})));
}

}  // namespace

std::vector<Check> pairChecks() {
    std::vector<Check> checks;
    for (const Form& form : commonForms()) {
        addCommonChecks(checks, form);
        addSaltChecks(checks, form);
    }
    for (const Form& form : otherForms()) addSaltChecks(checks, form);
    addGeneralChecks(checks);
    return checks;
}

}  // namespace wavemd::verify
