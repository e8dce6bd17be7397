#include "run/checkpoints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/build_info.hpp"
#include "base/error.hpp"
#include "io/log.hpp"
#include "io/pull_state.hpp"
#include "io/safe_files.hpp"
#include "run/schedule.hpp"

namespace wavemd::run {
namespace {

// Those of X.cpt and X_prev.cpt, and that of the checkpoint which is about to follow them.
constexpr std::size_t companionRecordsKept = 3;

std::string companionOf(const std::string& checkpoint) {
    return checkpoint.substr(0, checkpoint.rfind('.')) + ".wavemd";
}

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

/// Calls `pair(a, b)` for each value of the simulation's state, in wavemd's form and in the checkpoint's.
template <class AnyRestart, class AnyCheckpoint, class Pair>
void pairState(AnyRestart& restart, AnyCheckpoint& checkpoint, const Pair& pair) {
    auto& state = restart.state;
    pair(state.step, checkpoint.step);
    pair(state.configuration.box, checkpoint.box);
    pair(state.configuration.relativeBox, checkpoint.relativeBox);
    pair(state.configuration.boxVelocity, checkpoint.boxVelocity);
    pair(state.configuration.x, checkpoint.x);
    pair(state.configuration.v, checkpoint.v);
    pair(state.fullStepVelocities, checkpoint.fullStepVelocities);
    pair(state.previousPressure, checkpoint.previousPressure);
    pair(state.thermostatIntegrals, checkpoint.thermostatIntegrals);
    pair(state.barostatIntegral, checkpoint.barostatIntegral);
    pair(state.xi, checkpoint.noseHooverPositions);
    pair(state.xiRate, checkpoint.noseHooverVelocities);
    pair(state.halfStepKinetic, checkpoint.kinetic.halfStep);
    pair(restart.pull.previousCentres, checkpoint.previousPullCentres);
    pair(restart.energies, checkpoint.energies);
    pair(restart.outputs, checkpoint.outputs);
    pair(restart.part, checkpoint.simulationPart);
}

constexpr auto copyToCheckpoint = [](const auto& own, auto& stored) { stored = own; };
constexpr auto copyFromCheckpoint = [](auto& own, const auto& stored) { own = stored; };

io::Checkpoint toCheckpoint(const Restart& restart, const io::RunInput& input) {
    io::Checkpoint checkpoint{.time = input.system.settings.timeAt(restart.state.step),
                              .writtenBy = versionText(),
                              .writtenAt = io::dateText()};
    pairState(restart, checkpoint, copyToCheckpoint);
    checkpoint.pulls = input.pull.has_value();
    if (input.pull && (input.pull->averageValues || input.pull->averageForces) && !restart.pull.coordinates.empty()) {
        checkpoint.pull.coordinates.resize(input.pull->coordinates.size());
        checkpoint.pull.groupCentres.resize(input.pull->groups.size());
        pairPullHistory(*input.pull, restart.pull, checkpoint.pull, copyToCheckpoint);
    }
    return checkpoint;
}

void readPullState(const pull::Settings& settings, const io::Checkpoint& checkpoint, const io::CompanionRecord* record,
                   pull::State& state) {
    const std::size_t coordinates = settings.coordinates.size();
    if (record != nullptr && record->sections.contains("pull")) {
        if (std::optional<pull::State> exact = io::parsePullState(record->sections.at("pull"), checkpoint.step))
            state = *exact;
    } else if (checkpoint.pull.coordinates.size() == coordinates &&
               checkpoint.pull.groupCentres.size() == settings.groups.size()) {
        state.coordinates.resize(coordinates);
        pairPullHistory(settings, state, checkpoint.pull, copyFromCheckpoint);
    }
}

std::vector<io::CompanionRecord> readCompanion(const std::string& path) {
    if (!io::fileExists(path)) return {};
    return io::parseCompanion(io::readText(path), path);
}

void requireFinite(const md::RunState& state) {
    for (const std::vector<Float3>* vectors : {&state.configuration.x, &state.configuration.v}) {
        const auto bad =
            std::ranges::find_if(*vectors, [](const Float3& r) { return !std::isfinite(r.x + r.y + r.z); });
        if (bad == vectors->end()) continue;
        throw Error(
            fmt::format("At step {}, the position or velocity of atom {} is not finite. Minimise and "
                        "equilibrate the system, or shorten dt.",
                        state.step, bad - vectors->begin() + 1));
    }
}

}  // namespace

Restart readRestart(const RunFiles& files, const io::RunInput& input) {
    const std::string path = files.pathOf(files.checkpointIn);
    io::Checkpoint checkpoint = io::readCheckpoint(path);
    io::requireSameRun(checkpoint, path, input.system.settings, input.system.topology.atomCount());

    Restart restart{.writtenBy = checkpoint.writtenBy, .doublePrecision = checkpoint.origin.doublePrecision};
    const io::CompanionRecord* record = nullptr;
    // X_prev.cpt shares the companion of X.cpt.
    const std::string withoutSuffix = path.substr(0, path.rfind('_')) + ".cpt";
    for (const std::string& beside : {path, withoutSuffix, files.pathOf(files.checkpointOut)}) {
        restart.companionRecords = readCompanion(companionOf(beside));
        record = io::applyCompanion(restart.companionRecords, checkpoint);
        if (record != nullptr) break;
    }
    pairState(restart, checkpoint, copyFromCheckpoint);
    if (input.pull) readPullState(*input.pull, checkpoint, record, restart.pull);
    if (record != nullptr && record->files.contains("work file")) restart.workFile = record->files.at("work file");
    restart.companionRecords.resize(record == nullptr ? 0 : record - restart.companionRecords.data() + 1);
    return restart;
}

CheckpointWriter::CheckpointWriter(const RunFiles& files, const io::RunInput& input, bool keepAll,
                                   std::vector<io::CompanionRecord> earlierRecords)
    : files_(files), input_(input), keepAll_(keepAll), records_(std::move(earlierRecords)) {}

void CheckpointWriter::write(const Restart& restart) {
    requireFinite(restart.state);
    const io::Checkpoint checkpoint = toCheckpoint(restart, input_);
    if (keepAll_) records_.clear();
    if (records_.size() >= companionRecordsKept)
        records_.erase(records_.begin(), records_.end() - companionRecordsKept + 1);
    io::CompanionRecord& record = records_.emplace_back(io::makeCompanionRecord(checkpoint));
    if (input_.pull) record.sections["pull"] = io::pullStateText(restart.pull, checkpoint.step);
    if (restart.workFile) record.files["work file"] = *restart.workFile;

    const std::string usual = files_.pathOf(files_.checkpointOut);
    const std::string path = keepAll_ ? withSuffix(usual, fmt::format("_step{}", checkpoint.step)) : usual;
    io::replaceFile(companionOf(path), io::encodeCompanion(records_));
    io::replaceFile(path, io::encodeCheckpoint(checkpoint, input_.system.settings),
                    keepAll_ ? "" : withSuffix(path, "_prev"));
}

}  // namespace wavemd::run
