#include "ensemble/exchange_rules.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

namespace wavemd::ensemble {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr double standardErrors = 4;  // a fair sample strays further once in 16,000 times

TEST(ExchangeRules, TheAcceptanceRateIsThatOfMetropolis) {
    constexpr int attempts = 4000;
    for (const double cost : {-1.0, 0.3, 2.0}) {
        ExchangeRules rules(2, {.interval = 1, .seed = 5});
        int swaps = 0;
        for (int attempt = 0; attempt < attempts; ++attempt)
            swaps += rules.decide(2 * attempt + 1, 0, {{0, cost}, {0, 0}}).sources[0];
        const double rate = std::min(1.0, std::exp(-cost));
        EXPECT_NEAR(swaps, attempts * rate, standardErrors * std::sqrt(attempts * rate * (1 - rate)));
    }
}

TEST(ExchangeRules, EachTemperatureKeepsItsEnergyDistribution) {
    // Two harmonic degrees of freedom have an exponential energy, with mean kT and mean square 2 (kT)^2.
    constexpr int rounds = 4000;
    constexpr std::array kT{1.0, 1.5, 2.5, 4.0};
    for (const int randomPairs : {0, 10}) {
        ExchangeRules rules(kT.size(), {.interval = 1, .randomPairs = randomPairs, .seed = 5});
        std::mt19937 generator(randomPairs);
        std::array<double, kT.size()> sums{};
        std::array<double, kT.size()> squares{};
        int moves = 0;
        for (int step = 0; step < rounds; ++step) {
            ReducedEnergies u(kT.size());
            for (const double origin : kT) {
                const double energy = std::exponential_distribution(1 / origin)(generator);
                for (std::size_t replica = 0; replica < kT.size(); ++replica)
                    u[replica].push_back(energy / kT.at(replica));
            }
            const std::vector<int> sources = rules.decide(step, 0, u).sources;
            moves += static_cast<int>(sources[0] != 0);
            for (std::size_t replica = 0; replica < kT.size(); ++replica) {
                sums.at(replica) += u[replica][sources[replica]];
                squares.at(replica) += std::pow(u[replica][sources[replica]], 2);
            }
        }
        EXPECT_GT(moves, rounds / 4);
        for (const double sum : sums) EXPECT_NEAR(sum, rounds, standardErrors * std::sqrt(rounds));
        for (const double sum : squares) EXPECT_NEAR(sum, 2 * rounds, standardErrors * std::sqrt(20 * rounds));
    }
}

TEST(ExchangeRules, TheLogHasTheColumnsThatScriptsParse) {
    ExchangeRules rules(4, {.interval = 100, .seed = 1});
    ReducedEnergies u(4, std::vector<double>(4));
    u[2][3] = 50;
    const ExchangeRound round = rules.decide(300, 0.6, u);
    EXPECT_THAT(round.sources, ElementsAre(1, 0, 2, 3));
    EXPECT_EQ(round.logTexts[3],
              "Replica exchange at step 300 time 0.60000\n"
              "Repl 2 <-> 3  dE_term =  5.000e+01 (kT)\n"
              "Repl ex  0 x  1    2    3\n"
              "Repl pr   1.0       .00\n\n");
    EXPECT_THAT(rules.decide(400, 0.8, u).sources, ElementsAre(0, 2, 1, 3));
    EXPECT_THAT(rules.statisticsText(),
                HasSubstr("number of exchanges:\nRepl     0    1    2    3\nRepl        1    1    0\n"));
}

}  // namespace
}  // namespace wavemd::ensemble
