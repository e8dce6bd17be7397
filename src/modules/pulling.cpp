#include "modules/pulling.hpp"

#include "base/parcel.hpp"
#include "io/pull_output.hpp"
#include "io/pull_state.hpp"
#include "pull/pull.hpp"

namespace wavemd::modules {
namespace {

constexpr const char* pullingName = "pull";
constexpr std::string_view valuesFile = pullingFiles[0].stem;
constexpr std::string_view forcesFile = pullingFiles[1].stem;
constexpr std::string_view workFile = pullingFiles[2].stem;

/// Calls `pair(a, b)` for each value of the pull history, in wavemd's form and in the checkpoint's.
template <class State, class History, class Pair>
void pairPullHistory(const pull::Settings& settings, State& state, History& history, const Pair& pair) {
    pair(state.valueSamples, history.valueSamples);
    pair(state.forceSamples, history.forceSamples);
    for (std::size_t index = 0; index < settings.coordinates.size(); ++index) {
        const pull::CoordinateSettings& coordinate = settings.coordinates[index];
        auto& observed = state.coordinates[index].observedSum;
        auto& sums = history.coordinates[index];
        pair(state.coordinates[index].forceSum, sums.force);
        pair(observed.value, sums.value);
        pair(observed.reference, sums.reference);
        pair(observed.vectors[0], sums.vector01);
        pair(observed.vectors[1], sums.vector23);
        pair(observed.vectors[2], sums.vector45);
        for (std::size_t k = 0; k < coordinate.groups.size(); ++k) {
            const bool cylinder = k == 0 && coordinate.geometry == pull::Geometry::cylinder;
            pair(observed.centres[k], cylinder ? sums.cylinderCentre : history.groupCentres[coordinate.groups[k]]);
        }
    }
}

/// The companion's section is exact and has the work. Without one, the checkpoint has what GROMACS keeps.
pull::State savedState(const pull::Settings& settings, const Saved& saved) {
    const io::Checkpoint& checkpoint = saved.checkpoint;
    pull::State state{.previousCentres = checkpoint.previousPullCentres};
    if (const auto section = saved.sections.find(pullingName); section != saved.sections.end()) {
        return io::parsePullState(section->second, checkpoint.step).value_or(state);
    }
    if (checkpoint.pull.coordinates.size() == settings.coordinates.size() &&
        checkpoint.pull.groupCentres.size() == settings.groups.size()) {
        state.coordinates.resize(settings.coordinates.size());
        pairPullHistory(settings, state, checkpoint.pull, [](auto& own, const auto& stored) { own = stored; });
    }
    return state;
}

class Pulling final : public Module {
public:
    Pulling(const pull::Settings& settings, const md::System& system, const pull::State& start)
        : settings_(settings), pull_(settings, system, start), moving_(pull_.movingCoordinates()) {}

    std::string name() const override { return pullingName; }
    md::Bias& bias() override { return pull_; }
    std::vector<std::string> describe() const override { return pull_.describe(); }
    bool doesWork() const override { return !moving_.empty(); }

    std::vector<io::NamedTerm> energyTerms() const override {
        if (const std::optional<md::EnergyTerm> term = pull_.energyTerm()) return {{*term, "COM Pull En."}};
        return {};
    }

    std::vector<FileText> headers(std::string_view plotFormat) const override {
        const io::Plotter plotter = io::plotterNamed(plotFormat);
        std::vector<FileText> files;
        if (settings_.valueInterval != 0) files.push_back({valuesFile, io::pullValuesHeader(settings_, plotter)});
        if (settings_.forceInterval != 0) files.push_back({forcesFile, io::pullForcesHeader(settings_, plotter)});
        if (doesWork() && !files.empty()) files.push_back({workFile, io::pullWorkHeader(moving_, plotter)});
        return files;
    }

    void flush() override { pull_.flush(); }
    void rerunAt(double time) override { pull_.rerunAt(time); }

    void takeRecords(std::int64_t step, Records& to) override {
        std::vector<pull::Row> taken = pull_.takeRows(step);
        if (taken.empty()) return;
        to.emplace_back([this, rows = std::move(taken)] {
            return std::vector<FileText>{{valuesFile, io::pullValuesText(settings_, rows)},
                                         {forcesFile, io::pullForcesText(rows)},
                                         {workFile, doesWork() ? io::pullWorkText(moving_, rows) : ""}};
        });
    }

    void save(std::int64_t step, std::span<const double> state, Saved& to) const override {
        const pull::State exact = pull_.stateFrom(state);
        to.sections[pullingName] = io::pullStateText(exact, step);
        io::Checkpoint& checkpoint = to.checkpoint;
        checkpoint.pulls = true;
        checkpoint.previousPullCentres = exact.previousCentres;
        if (!settings_.averageValues && !settings_.averageForces) return;
        checkpoint.pull.coordinates.resize(settings_.coordinates.size());
        checkpoint.pull.groupCentres.resize(settings_.groups.size());
        pairPullHistory(settings_, exact, checkpoint.pull, [](const auto& own, auto& stored) { stored = own; });
    }

    std::vector<double> exchangeState(std::span<const double> state) const override {
        std::vector<double> numbers;
        for (const Double3& centre : pull_.stateFrom(state).previousCentres) {
            numbers.insert(numbers.end(), {centre.x, centre.y, centre.z});
        }
        return numbers;
    }

    void adopt(std::span<const double> exchanged) override {
        std::vector<Double3> centres;
        for (std::size_t at = 0; at + 2 < exchanged.size(); at += 3) {
            centres.push_back({exchanged[at], exchanged[at + 1], exchanged[at + 2]});
        }
        pull_.setPreviousCentres(std::move(centres));
    }

    std::string potentialParcel() const override { return pack(settings_); }

    std::string constraintParcel() const override {
        std::string parcel;
        for (const pull::CoordinateSettings& coordinate : settings_.coordinates) {
            if (coordinate.potential == pull::Potential::constraint)
                parcel += pack(coordinate.initial, coordinate.rate);
        }
        return parcel;
    }

private:
    const pull::Settings& settings_;
    pull::Pull pull_;
    std::vector<int> moving_;
};

}  // namespace

std::unique_ptr<Module> makePulling(const io::RunInput& input, const Saved* saved, const ModuleList& /*earlier*/) {
    if (!input.pull) return nullptr;
    return std::make_unique<Pulling>(*input.pull, input.system,
                                     saved != nullptr ? savedState(*input.pull, *saved) : pull::State{});
}

}  // namespace wavemd::modules
