#include "run/checkpoints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/build_info.hpp"
#include "base/error.hpp"
#include "io/log.hpp"
#include "io/safe_files.hpp"
#include "md/model/whole_molecules.hpp"
#include "run/schedule.hpp"

namespace wavemd::run {
namespace {

// Those of X.cpt and X_prev.cpt, and that of the checkpoint which is about to follow them.
constexpr std::size_t companionRecordsKept = 3;

std::string companionOf(const std::string& checkpoint) {
    return checkpoint.substr(0, checkpoint.rfind('.')) + ".wavemd";
}

/// Calls `pair(a, b)` for each value of the simulation's state, in wavemd's form and in the checkpoint's.
template <class AnyRestart, class AnyCheckpoint, class Pair>
void pairState(AnyRestart& restart, AnyCheckpoint& checkpoint, const Pair& pair) {
    // A field that is added to the state does not compile until it has its place here. The modules save the biases.
    auto& [step, configuration, previousPressure, thermostatIntegrals, barostatIntegral, xi, xiRate, halfStepKinetic,
           biases, fullStepVelocities, alchemy, cosineMomentum] = restart.state;
    auto& [box, relativeBox, boxVelocity, x, v] = configuration;
    pair(step, checkpoint.step);
    pair(box, checkpoint.box);
    pair(relativeBox, checkpoint.relativeBox);
    pair(boxVelocity, checkpoint.boxVelocity);
    pair(x, checkpoint.x);
    pair(v, checkpoint.v);
    pair(fullStepVelocities, checkpoint.fullStepVelocities);
    pair(previousPressure, checkpoint.previousPressure);
    pair(thermostatIntegrals, checkpoint.thermostatIntegrals);
    pair(barostatIntegral, checkpoint.barostatIntegral);
    pair(xi, checkpoint.noseHooverPositions);
    pair(xiRate, checkpoint.noseHooverVelocities);
    pair(halfStepKinetic, checkpoint.kinetic.halfStep);
    pair(alchemy, checkpoint.alchemy);
    pair(cosineMomentum, checkpoint.cosineMomentum);
    pair(restart.energies, checkpoint.energies);
    pair(restart.outputs, checkpoint.outputs);
    pair(restart.part, checkpoint.simulationPart);
}

io::Checkpoint toCheckpoint(const Restart& restart, const io::RunInput& input) {
    io::Checkpoint checkpoint = restart.modules.checkpoint;
    checkpoint.time = input.system.settings.timeAt(restart.state.step);
    checkpoint.writtenBy = versionText();
    checkpoint.writtenAt = io::dateText();
    pairState(restart, checkpoint, [](const auto& own, auto& stored) { stored = own; });
    return checkpoint;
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
    pairState(restart, checkpoint, [](auto& own, auto& stored) { own = std::move(stored); });
    restart.modules.checkpoint = std::move(checkpoint);
    if (record != nullptr) {
        restart.modules.sections = record->sections;
        restart.ownOutputs = record->files;
    }
    restart.companionRecords.resize(record == nullptr ? 0 : record - restart.companionRecords.data() + 1);
    return restart;
}

CheckpointWriter::CheckpointWriter(const RunFiles& files, const io::RunInput& input, bool keepAll,
                                   std::vector<io::CompanionRecord> earlierRecords)
    : files_(files), input_(input), keepAll_(keepAll), records_(std::move(earlierRecords)) {}

void CheckpointWriter::write(const Restart& restart) {
    requireFinite(restart.state);
    io::Checkpoint checkpoint = toCheckpoint(restart, input_);
    if (const md::System& system = input_.system; system.settings.integrator == md::Integrator::velocityVerlet) {
        checkpoint.wholeMolecules = checkpoint.x;
        md::makeMoleculesWhole(system.topology, checkpoint.box, system.settings.periodicAxes,
                               checkpoint.wholeMolecules);
    }
    if (keepAll_) records_.clear();
    if (records_.size() >= companionRecordsKept)
        records_.erase(records_.begin(), records_.end() - companionRecordsKept + 1);
    io::CompanionRecord& record = records_.emplace_back(io::makeCompanionRecord(checkpoint));
    record.sections = restart.modules.sections;
    record.files = restart.ownOutputs;

    const std::string usual = files_.pathOf(files_.checkpointOut);
    const std::string path = keepAll_ ? withSuffix(usual, fmt::format("_step{}", checkpoint.step)) : usual;
    io::replaceFile(companionOf(path), io::encodeCompanion(records_));
    io::replaceFile(path, io::encodeCheckpoint(checkpoint, input_.system.settings),
                    keepAll_ ? "" : withSuffix(path, "_prev"));
}

}  // namespace wavemd::run
