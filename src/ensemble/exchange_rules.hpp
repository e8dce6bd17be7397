#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "run/options.hpp"

namespace wavemd::ensemble {

/// u[replica][configuration] = (U + p V) / kT, with the potential, pressure and temperature of the replica.
using ReducedEnergies = std::vector<std::vector<double>>;

struct ExchangeRound {
    std::vector<int> sources;           // for each replica, the one whose configuration it goes on with
    std::vector<std::string> logTexts;  // for each replica
};

/// The Metropolis decisions of replica exchange, and their statistics. They follow from the seed, the step and the
/// energies alone, so every rank makes the same ones.
class ExchangeRules {
public:
    ExchangeRules(int replicas, const run::ExchangeOptions& options);

    /// Whether decide() may read u[a][b] and u[b][a] at this step, for different replicas.
    bool mayMeet(int a, int b, std::int64_t step) const;
    ExchangeRound decide(std::int64_t step, double time, const ReducedEnergies& u);
    std::string statisticsText() const;

private:
    /// As in GROMACS, -nex 1 still means neighbours.
    bool betweenNeighbours() const { return options_.randomPairs <= 1; }
    int parityAt(std::int64_t step) const { return static_cast<int>(step / options_.interval % 2); }
    std::string tryNeighbours(std::int64_t step, const ReducedEnergies& u, ExchangeRound& round);
    std::string tryRandomPairs(std::int64_t step, const ReducedEnergies& u, ExchangeRound& round);
    std::string neighbourStatisticsText() const;

    int replicas_;
    run::ExchangeOptions options_;
    std::array<int, 2> rounds_{};          // even and odd
    std::vector<double> probabilitySums_;  // at b, for the pair of b - 1 and b
    std::vector<int> exchanges_;           // likewise
    std::vector<std::vector<int>> moves_;
    std::vector<int> origins_;  // for each replica, where its configuration was when this part began
};

}  // namespace wavemd::ensemble
