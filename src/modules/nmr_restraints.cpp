#include "modules/nmr_restraints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "bias/nmr/orientations.hpp"
#include "bias/nmr/restraints.hpp"

namespace wavemd::modules {
namespace {

enum NmrBlock : std::uint8_t { averagedOrientationBlock, orientationBlock, orderTensorBlock, distanceBlock };

/// From the order of the tables to that of the topology, with `width` numbers for each.
template <class Number>
std::vector<Number> inFileOrder(std::span<const double> numbers, const std::vector<int>& places, int width = 1) {
    std::vector<Number> ordered;
    for (const int place : places) {
        for (int k = 0; k < width; ++k) ordered.push_back(static_cast<Number>(numbers[width * place + k]));
    }
    return ordered;
}

/// The eigenvalues by falling size, then their vectors. Jacobi's rotations give these the signs that GROMACS's have.
void appendEigensystem(Tensor matrix, std::vector<float>& to) {
    Tensor vectors = diagonalMatrix(Double3{1, 1, 1});
    for (int turn = 0; turn < 30; ++turn) {
        const int p = turn % 3 / 2;
        const int q = turn % 3 == 0 ? 1 : 2;
        if (matrix[p][q] == 0) continue;
        const double angle = std::atan(2 * matrix[p][q] / (matrix[q][q] - matrix[p][p])) / 2;
        Tensor rotation = diagonalMatrix(Double3{1, 1, 1});
        rotation[p][p] = rotation[q][q] = std::cos(angle);
        rotation[q][p] = std::sin(angle);
        rotation[p][q] = -std::sin(angle);
        matrix = rotation * matrix * transposed(rotation);
        vectors = rotation * vectors;
    }
    std::array order{0, 1, 2};
    std::ranges::stable_sort(order, std::greater{}, [&](int k) { return std::abs(matrix[k][k]); });
    for (const int k : order) to.push_back(static_cast<float>(matrix[k][k]));
    for (const int k : order) {
        for (int axis = 0; axis < 3; ++axis) to.push_back(static_cast<float>(vectors[k][axis]));
    }
}

void takeHistory(const io::RestraintHistory& saved, const std::vector<int>& places, std::span<double> lacks,
                 std::span<double> averages) {
    if (saved.averages.empty()) return;
    if (saved.averages.size() != averages.size())
        throw Error("The checkpoint has time averages for another number of restraints than the .tpr.");
    std::ranges::fill(lacks, saved.lack);
    const std::size_t width = averages.size() / places.size();
    for (std::size_t k = 0; k < averages.size(); ++k)
        averages[width * places[k / width] + k % width] = saved.averages[k];
}

std::vector<double> firstHistory(const nmr::Model<double>& model, const Saved* saved) {
    std::vector<double> numbers(model.historySize());
    const auto history = model.historyIn(std::span(numbers));
    std::ranges::fill(history.distanceLacks, 1);
    std::ranges::fill(history.orientationLacks, 1);
    if (saved == nullptr) return numbers;
    takeHistory(saved->checkpoint.distances, model.placeOfPair, history.distanceLacks, history.inverseCubes);
    takeHistory(saved->checkpoint.orientations, model.placeOfOrientation, history.orientationLacks, history.tensors);
    return numbers;
}

class NmrRestraints final : public Module {
public:
    NmrRestraints(const md::System& system, const Saved* saved, std::size_t place)
        : settings_(system.settings), model_(system), restraints_(system, firstHistory(model_, saved)), place_(place) {}

    std::string name() const override { return "nmr"; }
    md::Bias& bias() override { return restraints_; }
    bool doesWork() const override {
        return settings_.nmr.distanceTime != 0 || settings_.nmr.orientationTime != 0 || !model_.distances.empty();
    }

    std::vector<std::string> describe() const override {
        std::vector<std::string> lines;
        if (!model_.pairs.empty())
            lines.push_back(fmt::format("There are {} distance restraints involving {} atom pairs",
                                        model_.distances.size(), model_.pairs.size()));
        if (model_.experiments > 0)
            lines.push_back(fmt::format("There are {} orientation restraints in {} experiments",
                                        model_.orientations.size(), model_.experiments));
        return lines;
    }

    std::vector<io::Observable> observables() const override {
        const auto violation = [this](const md::EnergySample& sample) {
            const std::span<const double> violations = observedIn(sample).violations;
            return std::accumulate(violations.begin(), violations.end(), 0.0);
        };
        const auto deviation = [this](const md::EnergySample& sample) {
            double squares = 0;
            double weights = 0;
            for (std::size_t k = 0; k < model_.orientations.size(); ++k) {
                const nmr::OrientationRestraint<double>& restraint = model_.orientations[k];
                squares += restraint.weight * std::pow(observedIn(sample).averagedValues[k] - restraint.measured, 2);
                weights += restraint.weight;
            }
            return std::sqrt(squares / weights);
        };
        return {{md::InteractionKind::distanceRestraint, {{"D.R.Viol. (nm)", "nm"}, {}, violation}},
                {md::InteractionKind::orientationRestraint, {{"Ori. R. RMSD", "obs"}, {}, deviation}}};
    }

    std::vector<io::FrameBlock> blocks(std::int64_t count, const md::EnergySample& sample) const override {
        const auto observed = observedIn(sample);
        const auto isDue = [count](int interval) { return interval > 0 && count % interval == 0; };
        std::vector<io::FrameBlock> blocks;
        if (isDue(settings_.output.orientationInterval)) {
            std::vector<float> orders;
            for (std::size_t first = 0; first < observed.orders.size(); first += 5) {
                const auto s = observed.orders.subspan(first);
                appendEigensystem(nmr::tensorOf<double>({s[0], s[1], s[2], s[3], s[4]}), orders);
            }
            const std::vector<int>& places = model_.placeOfOrientation;
            const bool averages = settings_.nmr.orientationTime != 0;
            blocks = {
                {averagedOrientationBlock, {inFileOrder<float>(observed.averagedValues, places)}},
                {orientationBlock, {averages ? inFileOrder<float>(observed.values, places) : std::vector<float>{}}},
                {orderTensorBlock, {orders}}};
        }
        if (isDue(settings_.output.distanceInterval)) {
            blocks.push_back({distanceBlock,
                              {inFileOrder<float>(observed.distances, model_.placeOfPair),
                               inFileOrder<float>(observed.inverseCubes, model_.placeOfPair)}});
        }
        return blocks;
    }

    void save(std::int64_t /*step*/, std::span<const double> state, Saved& to) const override {
        const auto history = model_.historyIn(state);
        if (!history.distanceLacks.empty())
            to.checkpoint.distances = {history.distanceLacks[0],
                                       inFileOrder<double>(history.inverseCubes, model_.placeOfPair)};
        if (!history.orientationLacks.empty())
            to.checkpoint.orientations = {history.orientationLacks[0],
                                          inFileOrder<double>(history.tensors, model_.placeOfOrientation, 5)};
    }

    const char* obstacleToExchange() const override {
        return settings_.nmr.distanceTime != 0 ? "disre-tau, since time averages have no potential" : nullptr;
    }

private:
    nmr::Observed<std::span<const double>> observedIn(const md::EnergySample& sample) const {
        return model_.observedIn(std::span(sample.biases.at(place_)));
    }

    const md::Settings& settings_;
    nmr::Model<double> model_;
    nmr::Restraints restraints_;
    std::size_t place_;  // among the biases
};

}  // namespace

std::unique_ptr<Module> makeNmrRestraints(const io::RunInput& input, const Saved* saved, const ModuleList& earlier) {
    const md::InteractionLists& lists = input.system.topology.interactions;
    if (lists[md::InteractionKind::distanceRestraint].empty() &&
        lists[md::InteractionKind::orientationRestraint].empty())
        return nullptr;
    return std::make_unique<NmrRestraints>(input.system, saved, earlier.end() - earlier.begin());
}

}  // namespace wavemd::modules
