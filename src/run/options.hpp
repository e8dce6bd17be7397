#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "run/backend.hpp"

namespace wavemd::run {

/// The file flags as they were typed. An empty string stands for a flag without a value.
struct FileChoices {
    std::string defaultName;  // -deffnm
    std::optional<std::string> input, trajectory, compressed, structure, energies, log, dhdl;
    std::optional<std::string> checkpointIn, checkpointOut, rerun, awh, plumed;
    std::vector<std::string> tables;                              // -tableb
    std::map<std::string, std::optional<std::string>> ofModules;  // by flag
};

enum class Appending : std::uint8_t { ifPossible, required, never };

struct ExchangeOptions {
    int interval = 0;     // -replex; 0 is off
    int randomPairs = 0;  // -nex; 0: neighbours
    int seed = -1;        // -reseed; -1 draws one
};

struct Options {
    static constexpr std::int64_t stepsOfInput = -2;

    FileChoices files;
    std::vector<std::string> directories;
    Appending appending = Appending::ifPossible;
    bool dryRun = false;
    bool backups = true;
    bool finalStructure = true;
    std::string plotFormat = "xmgrace";

    std::int64_t steps = stepsOfInput;
    double mostHours = -1;
    double checkpointMinutes = 15;
    bool numberCheckpoints = false;
    bool reproducible = false;
    double forceToPrint = -1;
    ExchangeOptions exchange;

    BackendOptions backend;
    std::optional<bool> graphs, singleStream;  // by default as tuned, or as suits the device
    int searchInterval = 0;
    std::optional<bool> guard;  // -verify; by default only a GPU is guarded
    int guardInterval = 0;

    bool verbose = false;
    bool quiet = false;
    int progressInterval = 0;  // 0: by the clock
    std::int64_t resetStep = -1;
    bool resetHalfway = false;
    bool kernelTimes = false;

    std::string commandLine;
    std::vector<std::string> notes;  // for the log and stderr
};

}  // namespace wavemd::run
