#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bias/awh/settings.hpp"
#include "md/model/system.hpp"
#include "pull/settings.hpp"

namespace wavemd::io {

/// One `name = value` line of the log's Input Parameters.
struct Parameter {
    std::string name;
    std::string value;
};

/// The contents of a GROMACS run input file.
struct RunInput {
    md::System system;
    std::optional<pull::Settings> pull;
    std::optional<awh::Settings> awh;
    /// Everything in the file that these cannot express, by .mdp or interaction name, such as
    /// "rotation = yes". Unless this is empty, the input must not run.
    std::vector<std::string> unsupported;
    std::vector<Parameter> parameters;
    std::string writtenBy;  // such as "VERSION 2026.3"
    bool doublePrecision = false;

    // What a job adds for the modules.
    std::string directory;                          // of a member of a batch
    std::map<std::string, std::string> otherFiles;  // paths, by their flags
    std::map<std::string, int> sharers;             // how many simulations share each subject
};

/// Reads a .tpr of GROMACS 5.1 to 2026. Throws Error, with the file's name and the cause, for any other file.
RunInput readTpr(const std::string& path);

/// The same for a file that is in memory. Messages call it `name`.
RunInput parseTpr(std::span<const unsigned char> bytes, const std::string& name);

}  // namespace wavemd::io
