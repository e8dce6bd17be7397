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
    ReplicaExchange(std::vector<run::DynamicsRun*> runs, std::vector<ReplicaTraits> traits,
                    run::ExchangeOptions options, const comm::Ranks& ranks);

private:
    struct Walker {
        md::RunState state;
        modules::ExchangeStates modules;
    };
    using Configurations = std::map<int, Walker>;  // by the replica that each was taken from
    using Route = std::function<bool(int from, int to)>;

    int replicaCount() const { return placement_.members; }
    run::DynamicsRun& runOf(int replica) const { return *runs()[replica - first_]; }
    std::string openingText() const;
    void planNextMeeting(std::int64_t earliestStep) override;
    void confer(std::int64_t step) override;
    void ship(Configurations& walkers, const Route& wanted) const;
    ReducedEnergies reducedEnergies(std::int64_t step, Configurations& walkers) const;
    double gainInState(int replica, const md::RunState& state, md::AlchemySample sample, int other) const;
    void resume(int replica, int source, Walker walker) const;

    std::vector<ReplicaTraits> traits_;
    run::ExchangeOptions options_;
    comm::Placement placement_;
    int first_;  // this rank has the replicas from here to before end_
    int end_;
    ExchangeRules rules_;
};

}  // namespace wavemd::ensemble
