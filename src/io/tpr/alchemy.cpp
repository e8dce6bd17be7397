#include <fmt/format.h>

#include <algorithm>

#include "io/dhdl.hpp"
#include "io/tpr/source.hpp"
#include "md/model/interaction_table.hpp"
#include "md/model/perturbation.hpp"

namespace wavemd::io::tpr {
namespace {

using namespace md;

/// An option whose values have the numbers of the enumerators.
template <class Enum>
Enum numbered(Source& source, const std::string& name, std::initializer_list<const char*> values) {
    const int number = source.in.index(values.size(), name.c_str());
    source.record(name, values.begin()[number]);
    return static_cast<Enum>(number);
}

void readStates(Source& source, AlchemySettings& alchemy) {
    XdrReader& in = source.in;
    alchemy.state = source.integer("init-lambda-state");
    alchemy.lambda = source.float64("init-lambda");
    alchemy.rate = source.float64("delta-lambda");
    alchemy.states.resize(in.count(lambdaCount * sizeof(double)));
    alchemy.separate[Lambda::fep] = true;
    if (alchemy.states.empty()) return;
    for (const Lambda which : allLambdas) {
        std::vector<double> values;
        for (Lambdas& state : alchemy.states) values.push_back(state[which] = in.float64());
        in.require(std::ranges::all_of(values, [](double value) { return std::isfinite(value); }), "a lambda");
        source.record(std::string(lambdaName(which)) + 's', fmt::format("{:g}", fmt::join(values, " ")));
        for (bool& separate : alchemy.separate.values) separate = in.boolean();
    }
}

void readSoftCoreAndOutput(Source& source, AlchemySettings& alchemy, OutputSettings& output) {
    SoftCoreSettings& core = alchemy.softCore;
    DhdlSettings& dhdl = alchemy.dhdl;
    core.alpha = source.real("sc-alpha");
    core.power = source.integer("sc-power");
    if (source.real("sc-r-power") != 6 && alchemy.perturbs()) source.refuse("an sc-r-power other than 6");
    core.sigma = source.real("sc-sigma");
    core.softensCoulomb = source.boolean("sc-coul");
    output.dhdlInterval = source.integer("nstdhdl");
    dhdl.separateFile = numbered<int>(source, "separate-dhdl-file", {"yes", "no"}) == 0;
    dhdl.derivatives = numbered<int>(source, "dhdl-derivatives", {"yes", "no"}) == 0;
    dhdl.histogramSize = source.integer("dh-hist-size");
    dhdl.histogramSpacing = source.float64("dh-hist-spacing");
    using enum PrintedEnergy;
    dhdl.energy = source.choice<PrintedEnergy>(
        "dhdl-print-energy", {{"no", none}, {"total", total}, {"potential", potential}, {"yes", total}});
    if (source.has(Version::gapsysSoftCore)) {
        core.kind = numbered<SoftCoreKind>(source, "sc-function", {"beutler", "gapsys"});
        core.gapsysLjScale = source.real("sc-gapsys-scale-linpoint-lj");
        core.gapsysCoulombScale = source.real("sc-gapsys-scale-linpoint-q");
        core.gapsysSigma = source.real("sc-gapsys-sigma-lj");
    }
    dhdl.neighbours = source.integer("calc-lambda-neighbors");
}

WalkSettings readWalk(Source& source, std::int64_t states) {
    XdrReader& in = source.in;
    WalkSettings walk{.weights = in.reals(states)};
    if (states > 0 && !source.has(Version::histogramCounts)) in.boolean();
    walk.interval = source.integer("nstexpanded");
    if (walk.interval <= 0) source.refuse("an expanded ensemble whose nstexpanded is not above 0");
    walk.move = numbered<WalkMove>(source, "lmc-move", {"no", "metropolis", "barker", "gibbs", "metropolized-gibbs"});
    walk.update = numbered<WeightUpdate>(
        source, "lmc-stats",
        {"no", "metropolis-transition", "barker-transition", "minvar", "wang-landau", "weighted-wang-landau"});
    walk.repeats = source.natural("lmc-repeats");
    walk.reach = source.integer("lmc-gibbsdelta");
    walk.forcedVisits = source.natural("lmc-forced-nstart");
    walk.seed = source.integer("lmc-seed");
    walk.temperature = source.real("mc-temperature");
    walk.symmetricTransitions = source.boolean("symmetrized-transition-matrix");
    walk.transitionInterval = source.integer("nst-transition-matrix");
    walk.visitsForVariance = source.integer("mininum-var-min");
    walk.offsetRange = source.natural("weight-c-range");
    walk.incrementScale = source.real("wl-scale");
    walk.flatness = source.real("wl-ratio");
    walk.firstIncrement = source.real("init-wl-delta");
    walk.inverseTime = source.boolean("wl-oneovert");
    walk.done = numbered<WeightsDone>(
        source, "lmc-weights-equil",
        {"no", "yes", "wl-delta", "number-all-lambda", "number-steps", "number-samples", "count-ratio"});
    using enum WeightsDone;
    for (const WeightsDone rule : {steps, samples, visitsToEach, increment, ratio}) {
        const double limit = rule == increment || rule == ratio ? in.real() : in.integer();
        if (rule == walk.done) walk.doneAt = limit;
    }
    if (source.has(Version::histogramCounts)) {
        walk.visits = in.reals(states);
        walk.histogram = in.reals(states);
    }
    return walk;
}

}  // namespace

void readAlchemy(Source& source) {
    Settings& settings = source.input.system.settings;
    AlchemySettings& alchemy = settings.alchemy;
    alchemy.kind = numbered<FreeEnergy>(source, "free-energy", {"no", "yes", "static", "slow-growth", "expanded"});
    const std::size_t recorded = source.input.parameters.size();
    readStates(source, alchemy);
    readSoftCoreAndOutput(source, alchemy, settings.output);
    if (!alchemy.perturbs()) source.input.parameters.resize(recorded);
    if (source.boolean("simulated-tempering")) {
        source.in.skipIntegers(1);  // how grompp has spaced the temperatures
        source.in.skipReals(2);
        alchemy.temperatures = source.in.reals(std::ssize(alchemy.states));
    }
    if (source.in.boolean()) alchemy.walk = readWalk(source, std::ssize(alchemy.states));
    if (settings.minimises()) alchemy.rate = settings.output.dhdlInterval = 0;
    if (alchemy.hasLambdas()) return;
    alchemy = {};
    settings.output.dhdlInterval = 0;
}

void settleEndStates(RunInput& input) {
    System& system = input.system;
    if (system.settings.alchemy.perturbs()) return setStandIn(system);
    system.topology.perturbedAtoms = {};
    system.settings.barostat.restraintCentresB = {};
    for (const InteractionRow& row : interactionTable) system.topology.interactions[row.kind].ends = {};
}

}  // namespace wavemd::io::tpr
