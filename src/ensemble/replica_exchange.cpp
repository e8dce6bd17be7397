#include "ensemble/replica_exchange.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "comm/gather.hpp"
#include "md/model/units.hpp"

namespace wavemd::ensemble {
namespace {

run::ExchangeOptions withAgreedSeed(run::ExchangeOptions options, const comm::Ranks& ranks) {
    if (options.seed == -1)
        options.seed = comm::gatherValues(ranks, std::vector{static_cast<int>(std::random_device()() >> 1)})[0];
    return options;
}

struct EnergyEntry {
    int replica = 0;
    int configuration = 0;
    double potential = 0;
    double volume = 0;
};

}  // namespace

ReplicaExchange::ReplicaExchange(std::vector<run::DynamicsRun*> runs, std::vector<ReplicaTraits> traits,
                                 run::ExchangeOptions options, const comm::Ranks& ranks)
    : Lockstep(std::move(runs), ranks),
      traits_(std::move(traits)),
      options_(withAgreedSeed(options, ranks)),
      placement_{static_cast<int>(traits_.size()), ranks.count()},
      first_(placement_.firstOn(ranks.index())),
      end_(placement_.firstOn(ranks.index() + 1)),
      rules_(replicaCount(), options_) {
    for (run::DynamicsRun* run : this->runs()) run->log(openingText());
    planNextMeeting(std::max<std::int64_t>(traits_[0].firstStep, 1));
}

std::string ReplicaExchange::openingText() const {
    const bool ladder = shareOneLadder(traits_);
    const bool oneTemperature =
        std::ranges::count(traits_, traits_[0].temperature, &ReplicaTraits::temperature) == replicaCount();
    std::string text = fmt::format(
        "Initializing Replica Exchange\nRepl  There are {} replicas:\n\nReplica exchange in ", replicaCount());
    if (!ladder || !oneTemperature) {
        text += ladder                      ? "temperature and lambda state\n"
                : haveOnePotential(traits_) ? "temperature\n"
                                            : "temperature and potential\n";
        for (const ReplicaTraits& replica : traits_) text += fmt::format(" {:5.1f}", replica.temperature);
    }
    if (ladder) {
        text += oneTemperature ? "lambda\n" : "\n";
        for (const ReplicaTraits& replica : traits_) text += fmt::format(" {:3}", replica.lambdaState);
    }
    return text + fmt::format("\n\nReplica exchange interval: {}\n\nReplica random seed: {}\n\n", options_.interval,
                              options_.seed);
}

void ReplicaExchange::planNextMeeting(std::int64_t earliestStep) {
    const std::int64_t step = nextMeeting(earliestStep, {options_.interval});
    for (run::DynamicsRun* run : runs()) {
        run->pauseBefore(step + 1);
        if (run->endsBefore(step + 1)) run->setEpilogue(rules_.statisticsText());
    }
}

void ReplicaExchange::confer(std::int64_t step) {
    if (!run::fallsOn(step, options_.interval)) return;
    Configurations walkers;
    for (int replica = first_; replica < end_; ++replica) {
        run::DynamicsRun& run = runOf(replica);
        Walker& walker = walkers[replica] = {inRun(run, [&] { return run.simulation().currentState(); }), {}};
        walker.modules = run.modules().exchangeStates(walker.state);
    }
    const ReducedEnergies u = reducedEnergies(step, walkers);
    const ExchangeRound round = rules_.decide(step, runs()[0]->job().settings().timeAt(step), u);
    ship(walkers, [&round](int from, int to) { return round.sources[to] == from; });
    for (int replica = first_; replica < end_; ++replica) {
        runOf(replica).log(round.logTexts[replica]);
        resume(replica, round.sources[replica], std::move(walkers.at(round.sources[replica])));
    }
}

/// Adds the other ranks' walkers that this rank's replicas want.
void ReplicaExchange::ship(Configurations& walkers, const Route& wanted) const {
    std::vector<std::string> parcels(ranks().count());
    for (int rank = 0; rank < ranks().count(); ++rank) {
        Configurations outgoing;
        for (int from = first_; from < end_ && rank != ranks().index(); ++from) {
            bool needed = false;
            for (int to = placement_.firstOn(rank); to < placement_.firstOn(rank + 1); ++to) needed |= wanted(from, to);
            if (needed) outgoing[from] = walkers.at(from);
        }
        if (!outgoing.empty()) parcels[rank] = pack(outgoing);
    }
    for (const std::string& parcel : ranks().route(parcels)) {
        Configurations incoming;
        if (!parcel.empty()) unpack(parcel, incoming);
        walkers.merge(incoming);
    }
}

/// What H gains if a replica's configuration goes to the lambda state of another. `sample` has no motion in it.
double ReplicaExchange::gainInState(int replica, const md::RunState& state, md::AlchemySample sample, int other) const {
    const run::DynamicsRun& run = runOf(replica);
    sample.linearSlopes[md::Lambda::bonded] = run.constraintSlope();
    const double heating = traits_[other].temperature / traits_[replica].temperature;
    for (const md::PerturbedAtom& each : run.job().topology().perturbedAtoms)
        sample.linearSlopes[md::Lambda::mass] +=
            heating * (each.mass[1] - each.mass[0]) * norm2(state.configuration.v[each.atom]) / 2;
    return sample.differenceTo(traits_[other].lambdaState, run.job().settings().alchemy.states);
}

/// Where the potentials differ by more than their lambda states, as between umbrella windows, each replica also
/// evaluates its partners' configurations.
ReducedEnergies ReplicaExchange::reducedEnergies(std::int64_t step, Configurations& walkers) const {
    const bool onePotential = haveOnePotential(traits_);
    const bool ladder = shareOneLadder(traits_);
    const Route foreign = [&](int from, int to) { return !onePotential && !ladder && rules_.mayMeet(from, to, step); };
    if (!onePotential && !ladder) ship(walkers, foreign);
    std::vector<EnergyEntry> own;
    for (int replica = first_; replica < end_; ++replica) {
        run::DynamicsRun& run = runOf(replica);
        for (const auto& [from, walker] : walkers) {
            if (from != replica && !foreign(from, replica)) continue;
            const md::Configuration& configuration = walker.state.configuration;
            run.modules().adopt(walker.modules);
            const md::EnergySample sample = inRun(run, [&] {
                return run.simulation().evaluate(step + 1, configuration.x, configuration.box).energies.value();
            });
            const double volume = determinant(configuration.box);
            own.push_back({replica, from, sample.potential, volume});
            for (int other = 0; ladder && other < replicaCount(); ++other) {
                if (other != replica && rules_.mayMeet(replica, other, step))
                    own.push_back({other, from,
                                   sample.potential + gainInState(replica, walker.state, sample.alchemy, other),
                                   volume});
            }
        }
    }
    ReducedEnergies u(replicaCount(), std::vector<double>(replicaCount(), NAN));
    for (const EnergyEntry& entry : comm::gatherValues(ranks(), own)) {
        for (int replica = 0; replica < replicaCount(); ++replica) {
            if (!onePotential && replica != entry.replica) continue;
            const double enthalpy =
                entry.potential + traits_[replica].pressure * entry.volume / md::barPerEnergyDensity;
            u[replica][entry.configuration] = enthalpy / (md::boltzmann * traits_[replica].temperature);
        }
    }
    return u;
}

/// Scaling the velocities by sqrt(T_new / T_old) takes the kinetic energy out of the acceptance rule.
void ReplicaExchange::resume(int replica, int source, Walker walker) const {
    md::heat(walker.state, traits_[replica].temperature / traits_[source].temperature);
    if (traits_[replica].particles != traits_[source].particles) walker.state.halfStepKinetic.clear();  // masses differ
    run::DynamicsRun& run = runOf(replica);
    run.modules().adopt(walker.modules);
    run.simulation().restore(walker.state);
}

}  // namespace wavemd::ensemble
