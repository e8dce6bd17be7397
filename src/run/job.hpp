#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/tpr.hpp"
#include "run/checkpoints.hpp"
#include "run/run_files.hpp"

namespace wavemd::run {

/// All that the flags and the input files say about one run.
struct Job {
    RunFiles files;
    io::RunInput input;
    std::optional<Restart> restart;
    bool appending = false;
    int part = 1;
    std::int64_t firstStep = 0;
    std::int64_t lastStep = 0;  // it is computed and written, so a run of 0 steps has one; may be `endless`
    std::vector<std::string> notes;

    const md::Settings& settings() const { return input.system.settings; }
    const md::Topology& topology() const { return input.system.topology; }
    bool isRerun() const { return !files.rerun.empty(); }
    bool isMinimisation() const { return !isRerun() && settings().minimises(); }
};

/// Reads the .tpr and the checkpoint, and changes no file. Throws an Error if the run cannot be made.
Job prepareJob(const Options& options, const std::string& directory);

/// Throws one Error that names every setting of `input` that wavemd lacks. Messages call the file `name`.
void requireSupported(const io::RunInput& input, const std::string& name);

}  // namespace wavemd::run
