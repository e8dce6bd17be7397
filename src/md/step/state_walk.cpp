#include "md/step/state_walk.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "md/model/units.hpp"
#include "md/update/coupling/random.hpp"

namespace wavemd::md {
namespace {

using Values = std::vector<double>;

/// exp(logs), as shares of 1.
Values sharesOf(Values logs) {
    const double largest = std::ranges::max(logs);
    for (double& each : logs) each = std::exp(each - largest);
    const double sum = std::reduce(logs.begin(), logs.end());
    for (double& each : logs) each /= sum;
    return logs;
}

double chanceOfClimb(double height, bool metropolis) {
    return metropolis ? std::min(1., std::exp(-height)) : 1 / (1 + std::exp(height));
}

template <class T>
bool isFlat(const std::vector<T>& histogram, double ratio) {
    const double mean = std::accumulate(histogram.begin(), histogram.end(), 0.) / static_cast<double>(histogram.size());
    return std::ranges::all_of(histogram, [&](double count) { return count > ratio * mean && count * ratio < mean; });
}

/// The index in whose share `draw` falls.
int pick(const Values& shares, double draw) {
    int last = 0;
    for (int k = 0; k < std::ssize(shares) && draw >= 0; draw -= shares[k++]) {
        if (shares[k] > 0) last = k;
    }
    return last;
}

class Walker {
public:
    Walker(const AlchemySettings& settings, const EnergySample& sample, WalkHistory& history)
        : walk_(settings.walk),
          h_(history),
          count_(static_cast<int>(settings.states.size())),
          state_(sample.alchemy.state) {
        const auto kT = [&](int k) {
            return boltzmann * (settings.temperatures.empty() ? walk_.temperature : settings.temperatures[k]);
        };
        for (int k = 0; k < count_; ++k) {
            energies_.push_back((sample.potential + sample.alchemy.differenceTo(k, settings.states)) / kT(k) -
                                sample.potential / kT(state_));
            logChances_.push_back(h_.weights[k] - energies_[k]);
        }
    }

    int run(std::int64_t step) {
        ++h_.samples[state_];
        ++h_.visits[state_];
        learn(step);
        const int next = choose(step);
        if (walk_.byWangLandau()) shrinkIncrement();
        return next;
    }

private:
    double allVisits() const { return std::accumulate(h_.visits.begin(), h_.visits.end(), 0.); }

    bool hasLearntEnough(std::int64_t step) const {
        if (walk_.forcedVisits > 0) return std::ranges::min(h_.visits) >= walk_.forcedVisits;
        switch (walk_.done) {
            case WeightsDone::never: return false;
            case WeightsDone::increment: return !walk_.byWangLandau() || h_.increment <= walk_.doneAt;
            case WeightsDone::visitsToEach: return std::ranges::min(h_.visits) >= walk_.doneAt;
            case WeightsDone::steps: return static_cast<double>(step) >= walk_.doneAt;
            case WeightsDone::samples: return allVisits() >= walk_.doneAt;
            case WeightsDone::ratio:
                return walk_.update >= WeightUpdate::leastVariance || isFlat(h_.visits, walk_.doneAt);
            default: return true;
        }
    }

    void learn(std::int64_t step) {
        if (h_.weightsAreDone) return;
        if (hasLearntEnough(step)) {
            h_.weightsAreDone = true;
            h_.samples = h_.visits = std::vector<int>(count_);
        } else if (walk_.byWangLandau()) {
            penaliseVisit();
        } else if (walk_.byTransitions()) {
            noteChances();
            estimateFromChances();
        }
    }

    /// Wang and Landau, Phys. Rev. Lett. 86, 2050 (2001). The weighted form shares the visit among all states.
    void penaliseVisit() {
        const bool weighted = walk_.update == WeightUpdate::weightedWangLandau;
        Values shares(count_);
        shares[state_] = 1;
        if (weighted) shares = sharesOf(logChances_);
        Values logs = logChances_;
        for (int k = 0; k < count_; ++k) {
            h_.histogram[k] += static_cast<float>(shares[k]);
            logs[k] += std::log(h_.histogram[k] > 0 ? h_.histogram[k] : h_.increment);
        }
        if (weighted) shares = sharesOf(logs);
        const double first = h_.weights[0] - h_.increment * shares[0];
        for (int k = 0; k < count_; ++k)
            h_.weights[k] = static_cast<float>(h_.weights[k] - h_.increment * shares[k] - first);
    }

    /// With wl-oneovert, it follows 1/t once it has fallen to that: Belardinelli and Pereyra, Phys. Rev. E 75, 046701.
    void shrinkIncrement() {
        constexpr double justAboveOne = 1.00001;
        if (walk_.inverseTime && h_.increment <= count_ / (allVisits() - justAboveOne) &&
            h_.increment < static_cast<float>(walk_.firstIncrement)) {
            h_.increment = static_cast<float>(count_ / allVisits());
        } else if (isFlat(h_.histogram, walk_.flatness)) {
            std::ranges::fill(h_.histogram, 0);
            h_.increment *= static_cast<float>(walk_.incrementScale);
        }
    }

    int placeOf(int state, int offset) const { return state * count_ + walk_.offsetRange + offset; }

    void noteChances() {
        const auto note = [&](std::vector<float>& sums, std::vector<float>& squares, int offset, double height) {
            const auto chance = static_cast<float>(chanceOfClimb(height, walk_.update == WeightUpdate::metropolis));
            sums[placeOf(state_, offset)] += chance;
            squares[placeOf(state_, offset)] += chance * chance;
        };
        for (int offset = -walk_.offsetRange; offset <= walk_.offsetRange; ++offset) {
            if (state_ > 0) note(h_.down, h_.downSquares, offset, energies_[state_ - 1] + offset);
            if (state_ + 1 < count_) note(h_.up, h_.upSquares, offset, energies_[state_ + 1] - offset);
        }
    }

    /// From a state to the next.
    struct Gap {
        double freeEnergy = 0, variance = 0;
        double upSpread = 0, downSpread = 0;  // the relative variances of the chances
    };

    /// Bennett, J. Comput. Phys. 22, 245 (1976), with the offset that is nearest to the best one.
    Gap estimateGap(int lower, double earlier) const {
        const double below = h_.samples[lower];
        const double above = h_.samples[lower + 1];
        const bool both = below > 0 && above > 0;
        const double range = walk_.offsetRange;
        const auto offset = static_cast<int>(
            std::clamp(std::ceil(earlier - (both ? std::log(above / below) : 0) - 0.5), -range, range));
        const double up = h_.up[placeOf(lower, offset)];
        const double down = h_.down[placeOf(lower + 1, offset)];
        Gap gap{.upSpread = up > 0 ? below * h_.upSquares[placeOf(lower, offset)] / (up * up) - 1 : 0,
                .downSpread = down > 0 ? above * h_.downSquares[placeOf(lower + 1, offset)] / (down * down) - 1 : 0};
        if (!both) return gap;
        gap.freeEnergy = up > 0 && down > 0 ? offset + std::log(down / above) - std::log(up / below)
                                            : energies_[lower + 1] - energies_[lower];
        gap.variance = gap.upSpread / below + gap.downSpread / above;
        return gap;
    }

    void estimateFromChances() {
        std::vector<Gap> gaps;
        for (int k = 1; k < count_; ++k) {
            gaps.push_back({h_.freeEnergies[k] - h_.freeEnergies[k - 1],
                            std::pow(h_.errors[k], 2) - std::pow(h_.errors[k - 1], 2)});
        }
        double spread = 0;
        if (state_ > 0) spread += (gaps[state_ - 1] = estimateGap(state_ - 1, gaps[state_ - 1].freeEnergy)).downSpread;
        if (state_ + 1 < count_) spread += (gaps[state_] = estimateGap(state_, gaps[state_].freeEnergy)).upSpread;
        // The variance of the sum is least if a state is visited in proportion to its standard deviation.
        if (walk_.update == WeightUpdate::leastVariance && std::ranges::min(h_.samples) >= walk_.visitsForVariance)
            h_.varianceWeights[state_] = spread > 0 ? static_cast<float>(std::log(spread) / 2) : 0;
        Gap sum;
        for (int k = 0; k < count_; ++k) {
            if (k > 0) sum = {sum.freeEnergy + gaps[k - 1].freeEnergy, sum.variance + gaps[k - 1].variance};
            h_.freeEnergies[k] = static_cast<float>(sum.freeEnergy);
            h_.errors[k] = static_cast<float>(std::sqrt(std::max(sum.variance, 0.)));
            h_.weights[k] = h_.freeEnergies[k] + h_.varianceWeights[k] - h_.varianceWeights[0];
        }
    }

    /// For each state, the chance that it is tried, and that it is then taken.
    struct Proposal {
        Values tried, taken;
    };

    Proposal toNeighbours(int from) const {
        Proposal proposal{Values(count_), Values(count_)};
        for (const int to : {std::max(from - 1, 0), std::min(from + 1, count_ - 1)}) {
            proposal.tried[to] += 0.5;
            proposal.taken[to] = chanceOfClimb(logChances_[from] - logChances_[to], walk_.move == WalkMove::metropolis);
        }
        return proposal;
    }

    /// Chodera and Shirts, J. Chem. Phys. 135, 194110 (2011).
    Proposal byGibbs(int from) const {
        Values logs = logChances_;
        for (int k = 0; k < count_; ++k) {
            if (walk_.reach >= 0 && std::abs(k - from) > walk_.reach) logs[k] = -HUGE_VAL;
        }
        const Values shares = sharesOf(logs);
        Proposal proposal{shares, Values(count_, 1)};
        const double elsewhere = 1 - shares[from];
        if (walk_.move == WalkMove::gibbs || elsewhere == 0) return proposal;
        for (int k = 0; k < count_; ++k) {
            proposal.tried[k] = k == from ? 0 : shares[k] / elsewhere;
            proposal.taken[k] = std::min(1., elsewhere / (1 - shares[k]));
        }
        return proposal;
    }

    int choose(std::int64_t step) {
        if (!walk_.byWangLandau() && walk_.forcedVisits > 0 && h_.visits.back() <= walk_.forcedVisits)
            return std::min(h_.visits[state_] == walk_.forcedVisits ? state_ + 1 : state_, count_ - 1);
        int at = state_;
        for (int repeat = 0; repeat < walk_.repeats && walk_.move != WalkMove::none; ++repeat) {
            const auto [tried, taken] = walk_.move >= WalkMove::gibbs ? byGibbs(at) : toNeighbours(at);
            for (int k = 0; k < count_; ++k) {
                h_.chances[at * count_ + k] += static_cast<float>(tried[k] * taken[k]);
                h_.chances[at * count_ + at] += static_cast<float>(tried[k] * (1 - taken[k]));
            }
            constexpr int use = 0x8000;
            const auto [first, second] = drawsOfGromacs(walk_.seed, use, step, repeat);
            if (const int trial = pick(tried, first); second < taken[trial]) at = trial;
        }
        ++h_.moves[state_ * count_ + at];
        return at;
    }

    const WalkSettings& walk_;
    WalkHistory& h_;
    int count_, state_;
    Values energies_;  // of each state, less that of the present one
    Values logChances_;
};

}  // namespace

WalkHistory startOfWalk(const AlchemySettings& settings) {
    if (!settings.walks()) return {};
    const WalkSettings& walk = settings.walk;
    const std::size_t count = settings.states.size();
    const auto sized = [&]<class T>(const Values& given, T zero) {
        std::vector<T> values(count, zero);
        std::ranges::transform(given, values.begin(), [](double value) { return static_cast<T>(value); });
        return values;
    };
    WalkHistory history{.samples = std::vector<int>(count),
                        .visits = sized(walk.visits, 0),
                        .histogram = sized(walk.histogram, 0.F),
                        .increment = static_cast<float>(walk.firstIncrement)};
    history.weights = history.freeEnergies = sized(walk.weights, 0.F);
    history.varianceWeights = history.errors = std::vector<float>(count);
    history.up = history.down = history.upSquares = history.downSquares = history.chances = history.moves =
        std::vector<float>(count * count);
    return history;
}

int walkOn(const AlchemySettings& settings, std::int64_t step, const EnergySample& sample, WalkHistory& history) {
    return Walker(settings, sample, history).run(step);
}

}  // namespace wavemd::md
