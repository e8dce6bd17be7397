#include "ensemble/exchange_rules.hpp"

#include <Random123/philox.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace wavemd::ensemble {
namespace {

/// Three independent numbers in [0, 1) for one trial.
std::array<double, 3> uniformDraws(int seed, std::int64_t step, int trial) {
    constexpr std::uint32_t exchangeKey = 0x7265706c;  // keeps them apart from a thermostat's with the same seed
    const philox4x32_ctr_t counter{{static_cast<std::uint32_t>(step), static_cast<std::uint32_t>(step >> 32),
                                    static_cast<std::uint32_t>(trial), 0}};
    const philox4x32_key_t key{{static_cast<std::uint32_t>(seed), exchangeKey}};
    const philox4x32_ctr_t bits = philox4x32(counter, key);
    return {0x1p-32 * bits.v[0], 0x1p-32 * bits.v[1], 0x1p-32 * bits.v[2]};
}

/// The change of the total reduced energy if the replicas a and b swap what they hold.
double swapCost(const ReducedEnergies& u, const std::vector<int>& held, int a, int b) {
    return (u[a][held[b]] - u[a][held[a]]) + (u[b][held[a]] - u[b][held[b]]);
}

double acceptance(double cost) { return std::isnan(cost) ? 0 : std::min(1.0, std::exp(-cost)); }

/// The replicas' numbers, with an x between each pair that has swapped.
std::string replicaRow(const char* label, const std::vector<int>& sources) {
    std::string row = fmt::format("Repl {:2}  0", label);
    for (int b = 1; b < std::ssize(sources); ++b) row += fmt::format(" {} {:2}", sources[b] == b - 1 ? 'x' : ' ', b);
    return row + '\n';
}

/// A value for each pair of neighbours, from index 1 on. One below 0 leaves a gap.
std::string probabilityRow(const char* label, const std::vector<double>& probabilities) {
    std::string row = fmt::format("Repl {:2} ", label);
    for (std::size_t b = 1; b < probabilities.size(); ++b) {
        const std::string digits = fmt::format("{:.2f}", probabilities[b]);
        row += fmt::format("{:>5}", probabilities[b] < 0 ? "" : digits.substr(digits[0] == '1' ? 0 : 1, 3));
    }
    return row + '\n';
}

std::vector<int> countingFromZero(int count) {
    std::vector<int> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

}  // namespace

ExchangeRules::ExchangeRules(int replicas, const run::ExchangeOptions& options)
    : replicas_(replicas),
      options_(options),
      probabilitySums_(replicas),
      exchanges_(replicas),
      moves_(replicas, std::vector<int>(replicas)),
      origins_(countingFromZero(replicas)) {}

bool ExchangeRules::mayMeet(int a, int b, std::int64_t step) const {
    return betweenNeighbours() ? std::abs(a - b) == 1 && std::max(a, b) % 2 == parityAt(step) : a != b;
}

ExchangeRound ExchangeRules::decide(std::int64_t step, double time, const ReducedEnergies& u) {
    const std::string heading = fmt::format("Replica exchange at step {} time {:.5f}\n", step, time);
    ExchangeRound round{countingFromZero(replicas_), std::vector<std::string>(replicas_, heading)};
    const std::string verdict = betweenNeighbours() ? tryNeighbours(step, u, round) : tryRandomPairs(step, u, round);
    ++rounds_[parityAt(step)];
    for (int replica = 0; replica < replicas_; ++replica) {
        round.logTexts[replica] += verdict + '\n';
        ++moves_[replica][round.sources[replica]];
        ++moves_[round.sources[replica]][replica];
    }
    return round;
}

std::string ExchangeRules::tryNeighbours(std::int64_t step, const ReducedEnergies& u, ExchangeRound& round) {
    std::vector<double> probabilities(replicas_, -1);
    for (int b = 1; b < replicas_; ++b) {
        if (!mayMeet(b - 1, b, step)) continue;
        const double cost = swapCost(u, round.sources, b - 1, b);
        const std::string line = fmt::format("Repl {} <-> {}  dE_term = {:10.3e} (kT)\n", b - 1, b, cost);
        round.logTexts[b - 1] += line;
        round.logTexts[b] += line;
        probabilities[b] = acceptance(cost);
        probabilitySums_[b] += probabilities[b];
        if (uniformDraws(options_.seed, step, b)[0] >= probabilities[b]) continue;
        std::swap(round.sources[b - 1], round.sources[b]);
        ++exchanges_[b];
    }
    return replicaRow("ex", round.sources) + probabilityRow("pr", probabilities);
}

std::string ExchangeRules::tryRandomPairs(std::int64_t step, const ReducedEnergies& u, ExchangeRound& round) {
    for (int trial = 0; trial < options_.randomPairs; ++trial) {
        const auto [threshold, first, distance] = uniformDraws(options_.seed, step, trial);
        const int a = static_cast<int>(first * replicas_);
        const int b = (a + 1 + static_cast<int>(distance * (replicas_ - 1))) % replicas_;
        if (threshold < acceptance(swapCost(u, round.sources, a, b))) std::swap(round.sources[a], round.sources[b]);
    }
    const std::vector<int> before = origins_;
    for (int replica = 0; replica < replicas_; ++replica) origins_[replica] = before[round.sources[replica]];
    return fmt::format("\nAccepted Exchanges:   {} \nOrder After Exchange: {} \n", fmt::join(round.sources, " "),
                       fmt::join(origins_, " "));
}

std::string ExchangeRules::neighbourStatisticsText() const {
    std::vector<double> probabilities(replicas_);
    std::vector<double> rates(replicas_);
    for (int b = 1; b < replicas_; ++b) {
        const double attempts = std::max(rounds_[b % 2], 1);
        probabilities[b] = probabilitySums_[b] / attempts;
        rates[b] = exchanges_[b] / attempts;
    }
    const std::string numbers = replicaRow("", countingFromZero(replicas_));
    return fmt::format("Repl  {} attempts, {} odd, {} even\n", rounds_[0] + rounds_[1], rounds_[1], rounds_[0]) +
           "Repl  average probabilities:\n" + numbers + probabilityRow("", probabilities) +
           "Repl  number of exchanges:\n" + numbers +
           fmt::format("Repl     {:4}\n", fmt::join(exchanges_.begin() + 1, exchanges_.end(), " ")) +
           "Repl  average number of exchanges:\n" + numbers + probabilityRow("", rates);
}

std::string ExchangeRules::statisticsText() const {
    std::string text = "Replica exchange statistics\n" + (betweenNeighbours() ? neighbourStatisticsText() : "");
    text += "\nRepl    Empirical Transition Matrix\nRepl";
    for (int replica = 0; replica < replicas_; ++replica) text += fmt::format("{:8}", replica + 1);
    const double movesOfEach = 2.0 * std::max(rounds_[0] + rounds_[1], 1);
    for (int replica = 0; replica < replicas_; ++replica) {
        text += "\nRepl";
        for (const int moves : moves_[replica]) text += fmt::format("{:8.4f}", moves / movesOfEach);
        text += fmt::format("{:3}", replica);
    }
    return text + '\n';
}

}  // namespace wavemd::ensemble
