#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/companion.hpp"
#include "io/tpr.hpp"
#include "md/model/run_state.hpp"
#include "modules/module.hpp"
#include "run/run_files.hpp"

namespace wavemd::run {

/// What a checkpoint and its companion hand from one part of a run to the next.
struct Restart {
    md::RunState state;
    modules::Saved modules;
    io::EnergyHistory energies;
    std::vector<io::FileMark> outputs;               // those that GROMACS knows, the log first
    std::map<std::string, io::FileMark> ownOutputs;  // the others, by FileKind::companionKey
    int part = 1;                                    // the one that wrote it

    // Only of one that was read:
    std::string writtenBy;
    bool doublePrecision = false;
    std::vector<io::CompanionRecord> companionRecords;  // up to its own
};

/// Reads the checkpoint of -cpi. Throws an Error if it is damaged or belongs to another system.
Restart readRestart(const RunFiles& files, const io::RunInput& input);

/// Writes checkpoints so that a crash at any moment leaves a whole one under the usual name.
class CheckpointWriter {
public:
    /// `files` and `input` must outlive the writer. `keepAll` is -cpnum.
    CheckpointWriter(const RunFiles& files, const io::RunInput& input, bool keepAll,
                     std::vector<io::CompanionRecord> earlierRecords);

    void write(const Restart& restart);

private:
    const RunFiles& files_;
    const io::RunInput& input_;
    bool keepAll_;
    std::vector<io::CompanionRecord> records_;
};

}  // namespace wavemd::run
