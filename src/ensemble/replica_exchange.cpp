#include "ensemble/replica_exchange.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "comm/gather.hpp"
#include "md/model/perturbation.hpp"
#include "md/model/units.hpp"

namespace wavemd::ensemble {
namespace {

run::ExchangeOptions withAgreedSeed(run::ExchangeOptions options, const comm::Ranks& ranks) {
    if (options.seed == -1)
        options.seed = comm::gatherValues(ranks, std::vector{static_cast<int>(std::random_device()() >> 1)})[0];
    return options;
}

}  // namespace

ReplicaExchange::ReplicaExchange(std::vector<run::DynamicsRun*> runs, gpu::Convoys& convoys,
                                 std::vector<ReplicaTraits> traits, run::ExchangeOptions options,
                                 const comm::Ranks& ranks)
    : Lockstep(std::move(runs), convoys, ranks),
      traits_(std::move(traits)),
      options_(withAgreedSeed(options, ranks)),
      placement_{static_cast<int>(traits_.size()), ranks.count()},
      first_(placement_.firstOn(ranks.index())),
      end_(placement_.firstOn(ranks.index() + 1)),
      rules_(replicaCount(), options_),
      onePotential_(haveOnePotential(traits_)),
      oneLadder_(shareOneLadder(traits_)),
      mayGlimpse_((onePotential_ || oneLadder_) &&
                  !md::perturbsAtoms(this->runs()[0]->job().topology(), md::Lambda::mass)),
      glimpses_(this->runs().size()) {
    for (run::DynamicsRun* run : this->runs()) run->log(openingText());
    planNextMeeting(std::max<std::int64_t>(traits_[0].firstStep, 1));
}

std::string ReplicaExchange::openingText() const {
    const bool ladder = oneLadder_;
    const bool oneTemperature =
        std::ranges::count(traits_, traits_[0].temperature, &ReplicaTraits::temperature) == replicaCount();
    std::string text = fmt::format(
        "Initializing Replica Exchange\nRepl  There are {} replicas:\n\nReplica exchange in ", replicaCount());
    if (!ladder || !oneTemperature) {
        text += ladder          ? "temperature and lambda state\n"
                : onePotential_ ? "temperature\n"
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

bool ReplicaExchange::prepare(std::size_t run, std::int64_t step) {
    glimpses_[run] =
        mayGlimpse_ && run::fallsOn(step, options_.interval) ? runs()[run]->simulation().glimpse() : std::nullopt;
    return glimpses_[run].has_value();
}

ReplicaExchange::Walker ReplicaExchange::walkerOf(int replica) const {
    Walker walker{runOf(replica).simulation().currentState(), {}};
    walker.modules = runOf(replica).modules().exchangeStates(walker.state);
    return walker;
}

void ReplicaExchange::confer(std::int64_t step) {
    if (!run::fallsOn(step, options_.interval)) return;
    Configurations walkers;
    const auto download = [&](const std::function<bool(int)>& isWanted) {
        inEachRun([&](std::size_t run) {
            if (const int replica = first_ + static_cast<int>(run); isWanted(replica))
                walkers[replica] = walkerOf(replica);
        });
    };
    const bool glimpsed = glimpses_[0].has_value();
    if (!glimpsed) download([](int) { return true; });
    const ReducedEnergies u = reducedEnergies(glimpsed ? glimpsedEnergies(step) : evaluatedEnergies(step, walkers));
    const ExchangeRound round = rules_.decide(step, runs()[0]->job().settings().timeAt(step), u);
    if (glimpsed && ranks().count() > 1) {
        download([&](int replica) {
            return !isOwn(static_cast<int>(std::ranges::find(round.sources, replica) - round.sources.begin()));
        });
    }
    ship(walkers, [&round](int from, int to) { return round.sources[to] == from; });
    inEachRun([&](std::size_t run) {
        const int replica = first_ + static_cast<int>(run);
        runOf(replica).logLater(round.logTexts[replica]);
        if (!glimpsed || round.sources[replica] != replica) resume(replica, round.sources[replica], walkers);
    });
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
    for (const md::PerturbedAtom& each : run.job().topology().perturbedAtoms) {
        if (each.mass[0] == each.mass[1]) continue;
        sample.linearSlopes[md::Lambda::mass] +=
            heating * (each.mass[1] - each.mass[0]) * norm2(state.configuration.v[each.atom]) / 2;
    }
    return sample.differenceTo(traits_[other].lambdaState, run.job().settings().alchemy.states);
}

/// Adds a replica's energy of a configuration, and on a ladder that of the states that it may meet.
void ReplicaExchange::addEntries(std::vector<EnergyEntry>& entries, const EnergyEntry& own, const md::RunState& state,
                                 const md::AlchemySample& sample, std::int64_t step) const {
    entries.push_back(own);
    for (int other = 0; oneLadder_ && other < replicaCount(); ++other) {
        if (other == own.replica || !rules_.mayMeet(own.replica, other, step)) continue;
        entries.push_back(
            {other, own.configuration, own.potential + gainInState(own.replica, state, sample, other), own.volume});
    }
}

std::vector<ReplicaExchange::EnergyEntry> ReplicaExchange::glimpsedEnergies(std::int64_t step) const {
    std::vector<EnergyEntry> entries;
    for (int replica = first_; replica < end_; ++replica) {
        const md::Glimpse& seen = glimpses_[replica - first_].value();
        addEntries(entries, {replica, replica, seen.potential, determinant(seen.state.configuration.box)}, seen.state,
                   seen.alchemy, step);
    }
    return entries;
}

/// Where the potentials differ by more than their lambda states, as between umbrella windows, each replica also
/// evaluates its partners' configurations.
std::vector<ReplicaExchange::EnergyEntry> ReplicaExchange::evaluatedEnergies(std::int64_t step,
                                                                             Configurations& walkers) const {
    const bool potentialsDiffer = !onePotential_ && !oneLadder_;
    const Route foreign = [&](int from, int to) { return potentialsDiffer && rules_.mayMeet(from, to, step); };
    if (potentialsDiffer) ship(walkers, foreign);
    std::vector<EnergyEntry> entries;
    inEachRun([&](std::size_t index) {
        const int replica = first_ + static_cast<int>(index);
        run::DynamicsRun& run = runOf(replica);
        for (const auto& [from, walker] : walkers) {
            if (from != replica && !foreign(from, replica)) continue;
            const md::Configuration& configuration = walker.state.configuration;
            run.modules().adopt(walker.modules);
            const md::EnergySample sample =
                run.simulation().evaluate(step + 1, configuration.x, configuration.box).energies.value();
            addEntries(entries, {replica, from, sample.potential, determinant(configuration.box)}, walker.state,
                       sample.alchemy, step);
        }
    });
    return entries;
}

ReducedEnergies ReplicaExchange::reducedEnergies(const std::vector<EnergyEntry>& own) const {
    ReducedEnergies u(replicaCount(), std::vector<double>(replicaCount(), NAN));
    for (const EnergyEntry& entry : comm::gatherValues(ranks(), own)) {
        for (int replica = 0; replica < replicaCount(); ++replica) {
            if (!onePotential_ && replica != entry.replica) continue;
            const double enthalpy =
                entry.potential + traits_[replica].pressure * entry.volume / md::barPerEnergyDensity;
            u[replica][entry.configuration] = enthalpy / (md::boltzmann * traits_[replica].temperature);
        }
    }
    return u;
}

/// Scaling the velocities by sqrt(T_new / T_old) takes the kinetic energy out of the acceptance rule.
void ReplicaExchange::resume(int replica, int source, const Configurations& walkers) const {
    const auto downloaded = walkers.find(source);
    const md::Glimpse* lent = downloaded == walkers.end() ? &glimpses_[source - first_].value() : nullptr;
    Walker walker =
        lent != nullptr ? Walker{lent->state, runOf(source).modules().exchangeStates(lent->state)} : downloaded->second;
    const double heating = traits_[replica].temperature / traits_[source].temperature;
    md::heat(walker.state, heating);
    if (traits_[replica].particles != traits_[source].particles) walker.state.halfStepKinetic.clear();  // masses differ
    run::DynamicsRun& run = runOf(replica);
    run.modules().adopt(walker.modules);
    if (lent == nullptr) return run.simulation().restore(walker.state);
    run.simulation().restore(walker.state, {lent->vectors.x, lent->vectors.v, static_cast<float>(std::sqrt(heating))});
}

}  // namespace wavemd::ensemble
