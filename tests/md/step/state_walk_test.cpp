#include "md/step/state_walk.hpp"

#include <gmock/gmock.h>

#include <random>

#include "md/model/units.hpp"

namespace wavemd::md {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

/// A harmonic well with u = (k + 1)^2 x^2 / 2 in state k, whose free energy is ln(k + 1).
class Wells {
public:
    static constexpr int count = 4;

    explicit Wells(const WalkSettings& walk) : settings_{.states = std::vector<Lambdas>(count), .walk = walk} {
        settings_.walk.interval = 1;
        settings_.walk.temperature = 1 / boltzmann;
        history = startOfWalk(settings_);
    }

    /// The share of the time in each state.
    std::vector<double> walk(int steps) {
        std::vector<double> shares(count);
        for (int step = 0; step < steps; ++step) {
            const double x = std::normal_distribution(0., 1. / (state_ + 1))(random_);
            EnergySample sample{.alchemy = {.state = state_}};
            for (int k = 0; k < count; ++k)
                sample.alchemy.curvedDifferences.push_back(x * x * ((k + 1) * (k + 1) - (state_ + 1) * (state_ + 1)) /
                                                           2);
            state_ = walkOn(settings_, step, sample, history);
            shares[state_] += 1. / steps;
        }
        return shares;
    }

    WalkHistory history;

private:
    AlchemySettings settings_;
    int state_ = 0;
    std::mt19937 random_{1};  // NOLINT(cert-msc32-c, cert-msc51-cpp): the tests repeat
};

// 40,000 steps that stay some five in a state give a share to 0.005, and a free energy to 0.02.
constexpr int walkSteps = 40'000;

TEST(StateWalk, EachMoveVisitsTheStatesByTheirBoltzmannWeights) {
    using enum WalkMove;
    for (const WalkMove move : {metropolis, barker, gibbs, metropolizedGibbs}) {
        EXPECT_THAT(Wells({.move = move}).walk(walkSteps),
                    Pointwise(DoubleNear(0.02), {12 / 25., 6 / 25., 4 / 25., 3 / 25.}))
            << static_cast<int>(move);
    }
}

TEST(StateWalk, EachUpdateFindsTheFreeEnergies) {
    using enum WeightUpdate;
    for (const WeightUpdate update : {metropolis, barker, leastVariance, wangLandau, weightedWangLandau}) {
        Wells wells({.move = WalkMove::gibbs, .update = update, .inverseTime = true});
        wells.walk(walkSteps);
        const std::vector<float>& found = update < wangLandau ? wells.history.freeEnergies : wells.history.weights;
        EXPECT_THAT(found, Pointwise(DoubleNear(0.08), {0., std::log(2.), std::log(3.), std::log(4.)}))
            << static_cast<int>(update);
    }
}

}  // namespace
}  // namespace wavemd::md
