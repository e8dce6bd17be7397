#pragma once

#include <functional>
#include <map>
#include <vector>

#include "comm/placement.hpp"
#include "ensemble/exchange_rules.hpp"
#include "ensemble/lockstep.hpp"
#include "ensemble/replica_traits.hpp"

namespace wavemd::ensemble {

/// Replica exchange over this rank's runs and those of the other ranks. The exchange of step N follows that step's
/// output, as in GROMACS, and is judged by the energies of the very configurations that it would swap.
class ReplicaExchange final : public Lockstep {
public:
    ReplicaExchange(std::vector<run::DynamicsRun*> runs, gpu::Convoys& convoys, std::vector<ReplicaTraits> traits,
                    run::ExchangeOptions options, const comm::Ranks& ranks);

private:
    struct Walker {
        md::RunState state;
        modules::ExchangeStates modules;
    };
    struct EnergyEntry {
        int replica = 0;
        int configuration = 0;
        double potential = 0;
        double volume = 0;
    };
    using Configurations = std::map<int, Walker>;  // by the replica that each was taken from
    using Route = std::function<bool(int from, int to)>;

    int replicaCount() const { return placement_.members; }
    bool isOwn(int replica) const { return replica >= first_ && replica < end_; }
    run::DynamicsRun& runOf(int replica) const { return *runs()[replica - first_]; }
    std::string openingText() const;
    void planNextMeeting(std::int64_t earliestStep) override;
    bool prepare(std::size_t run, std::int64_t step) override;
    void confer(std::int64_t step) override;
    void ship(Configurations& walkers, const Route& wanted) const;
    Walker walkerOf(int replica) const;
    std::vector<EnergyEntry> glimpsedEnergies(std::int64_t step) const;
    std::vector<EnergyEntry> evaluatedEnergies(std::int64_t step, Configurations& walkers) const;
    void addEntries(std::vector<EnergyEntry>& entries, const EnergyEntry& own, const md::RunState& state,
                    const md::AlchemySample& sample, std::int64_t step) const;
    ReducedEnergies reducedEnergies(const std::vector<EnergyEntry>& own) const;
    double gainInState(int replica, const md::RunState& state, md::AlchemySample sample, int other) const;
    void resume(int replica, int source, const Configurations& walkers) const;

    std::vector<ReplicaTraits> traits_;
    run::ExchangeOptions options_;
    comm::Placement placement_;
    int first_;  // this rank has the replicas from here to before end_
    int end_;
    ExchangeRules rules_;
    bool onePotential_, oneLadder_;
    /// Whether each replica's own energies decide. Then configurations leave the device only for another rank.
    bool mayGlimpse_;
    std::vector<std::optional<md::Glimpse>> glimpses_;  // of each run
};

}  // namespace wavemd::ensemble
