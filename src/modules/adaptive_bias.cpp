#include "modules/adaptive_bias.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/parcel.hpp"
#include "bias/awh/awh.hpp"
#include "bias/awh/histogram.hpp"
#include "bias/awh/on_host.hpp"
#include "io/xvg.hpp"
#include "modules/adaptive_bias_state.hpp"
#include "pull/pull.hpp"

namespace wavemd::modules {
namespace {

/// Empty if the bias is not shared.
std::string subjectOf(const awh::Settings& settings, std::size_t bias) {
    const int group = settings.biases[bias].shareGroup;
    return settings.shared && group > 0 ? fmt::format("the AWH share group {}", group) : "";
}

awh::Model modelOf(const io::RunInput& input) {
    awh::Model model = awh::makeModel(input.awh.value(), input.pull.value_or(pull::Settings{}), input.system.settings);
    for (std::size_t bias = 0; bias < model.biases.size(); ++bias) {
        const auto walkers = input.sharers.find(subjectOf(model.settings, bias));
        if (walkers != input.sharers.end()) model.rules[bias].walkers = walkers->second;
        if (!model.rules[bias].given.hasUserData) continue;
        const auto named = input.otherFiles.find("awh");
        std::string path = named != input.otherFiles.end() ? named->second : "awhinit.xvg";
        if (model.biases.size() > 1) path.insert(path.rfind('.'), std::to_string(bias));
        std::vector<std::vector<double>> rows;
        for (io::TableRow& row : io::readTable(path)) rows.push_back(std::move(row.numbers));
        awh::takeUserData(model, static_cast<int>(bias), rows, path);
    }
    return model;
}

awh::State startOf(const awh::Model& model, const Saved* saved) {
    if (saved != nullptr) return savedAwhState(model, *saved);
    awh::State state(model);
    for (int bias = 0; bias < std::ssize(model.biases); ++bias) awh::Histogram(model, state, bias).start();
    return state;
}

class AdaptiveBias final : public Module, public Learner {
public:
    AdaptiveBias(const io::RunInput& input, const Saved* saved)
        : model_(modelOf(input)),
          awh_(model_, startOf(model_, saved)),
          steersLambda_(input.system.settings.alchemy.steered) {
        for (int bias = 0; bias < std::ssize(model_.biases); ++bias)
            histograms_.emplace_back(model_, awh_.state(), bias);
    }

    std::string name() const override { return awhName; }
    awh::Awh& bias() override { return awh_; }
    Learner* learner() override { return this; }
    const char* obstacleToExchange() const override { return "awh = yes"; }
    void save(std::int64_t /*step*/, std::span<const double> state, Saved& to) const override {
        saveAwhState(model_, {model_, state}, to);
    }

    std::vector<std::string> describe() const override {
        std::vector<std::string> lines;
        for (std::size_t bias = 0; bias < model_.biases.size(); ++bias) {
            const awh::Grid& grid = model_.biases[bias].grid;
            std::vector<int> sizes(grid.dimensions);
            std::ranges::transform(std::span(grid.axes).first(sizes.size()), sizes.begin(), &awh::Axis::points);
            const int walkers = model_.rules[bias].walkers;
            lines.push_back(fmt::format("awh{}: grid {} points{}", bias + 1, fmt::join(sizes, " x "),
                                        walkers > 1 ? fmt::format(", shared between {} simulations", walkers) : ""));
        }
        return lines;
    }

    bool learnsAfter(std::int64_t step) const override {
        return model_.updatesAt(step) || model_.reportsAt(step) || steersAt(step);
    }

    Sharing sharing() const override {
        Sharing sharing{.intervals = {static_cast<int>(std::min<std::int64_t>(model_.updateInterval(), INT32_MAX)),
                                      model_.settings.outputInterval}};
        for (std::size_t bias = 0; bias < model_.biases.size(); ++bias) {
            const std::string subject = subjectOf(model_.settings, bias);
            awh::BiasSettings common = model_.settings.biases[bias];
            for (awh::DimensionSettings& dimension : common.dimensions) dimension.initial = dimension.coordinate = 0;
            if (!subject.empty() && !sharing.subjects
                                         .emplace(subject, pack(common, model_.constants.kT, model_.constants.timeStep,
                                                                model_.constants.sampleInterval))
                                         .second)
                throw Error(fmt::format(
                    "Two biases of one simulation are in {}, but only simulations can share a bias.", subject));
        }
        return sharing;
    }

    Offers offer(std::int64_t step, const std::optional<md::EnergySample>& energies) override {
        const auto needsFriction = [&](const awh::Histogram& each) { return each.needsFrictionAt(step); };
        awh_.fetch(steersLambda_ || std::ranges::any_of(histograms_, needsFriction));
        Offers offers;
        findings_.clear();
        nextLambdaState_.reset();
        for (int bias = 0; bias < std::ssize(histograms_); ++bias) {
            if (model_.biases[bias].samplesOnHost && steersAt(step))
                nextLambdaState_ = awh::sampleWithLambda(model_, awh_.state(), bias, step, energies.value().alchemy);
            const auto& [weights, visits, histogram, covered, friction] =
                findings_.emplace_back(histograms_[bias].findingsAt(step));
            if (model_.rules[bias].walkers > 1)
                offers[subjectOf(model_.settings, bias)] = {weights, visits, histogram, covered, friction};
        }
        return offers;
    }

    Lesson learn(std::int64_t step, const Offers& sums) override {
        constexpr int blockKind = 7;
        Lesson lesson{.lambdaState = nextLambdaState_, .changesBias = model_.updatesAt(step) || steersAt(step)};
        if (model_.reportsAt(step)) lesson.blocks.push_back({blockKind});
        for (std::size_t bias = 0; bias < histograms_.size(); ++bias) {
            if (const auto shared = sums.find(subjectOf(model_.settings, bias)); shared != sums.end()) {
                const auto& lists = shared->second;
                findings_[bias] = {lists.at(0), lists.at(1), lists.at(2), lists.at(3), lists.at(4)};
            }
            if (model_.updatesAt(step)) lesson.log += histograms_[bias].update(step, findings_[bias]);
            if (model_.reportsAt(step))
                std::ranges::move(histograms_[bias].output(findings_[bias]),
                                  std::back_inserter(lesson.blocks[0].parts));
        }
        if (lesson.changesBias) awh_.store(steersLambda_);
        return lesson;
    }

private:
    bool steersAt(std::int64_t step) const { return steersLambda_ && model_.constants.drawsAt(step); }

    awh::Model model_;
    awh::Awh awh_;
    bool steersLambda_;
    std::vector<awh::Histogram> histograms_;
    std::vector<awh::Findings> findings_;  // this simulation's, from offer() to learn()
    std::optional<int> nextLambdaState_;
};

}  // namespace

std::unique_ptr<Module> makeAdaptiveBias(const io::RunInput& input, const Saved* saved, const ModuleList& earlier) {
    if (!input.awh) return nullptr;
    auto made = std::make_unique<AdaptiveBias>(input, saved);
    for (const std::unique_ptr<Module>& each : earlier) {
        if (auto* pulling = dynamic_cast<pull::Pull*>(&each->bias())) pulling->setExternalPotential(made->bias());
    }
    return made;
}

}  // namespace wavemd::modules
