#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "run/options.hpp"

namespace wavemd::run {

/// The files that grow during a run, in the order in which a checkpoint lists them. The modules' files count on from
/// `firstOfModules`.
enum class Output : std::uint8_t { log, trajectory, compressed, energies, dhdl, firstOfModules };
std::vector<Output> allOutputs();
Output moduleOutput(std::string_view stem);

template <class T>
class ForEachOutput {
public:
    T& operator[](Output output) { return values_[static_cast<std::size_t>(output)]; }
    const T& operator[](Output output) const { return values_[static_cast<std::size_t>(output)]; }

private:
    std::deque<T> values_ = std::deque<T>(allOutputs().size());
};

/// The names of one run's files, relative to its directory.
struct RunFiles {
    std::string directory;  // empty: the working directory
    std::string input;
    std::string checkpointIn;  // empty without -cpi
    std::string rerun;         // empty without -rerun
    std::string checkpointOut;
    std::string structure;
    ForEachOutput<std::string> outputs;

    std::map<std::string, std::string> ofModules;  // the paths of their inputs, by flag

    std::string pathOf(const std::string& name) const;
    std::string pathOf(Output output) const { return pathOf(outputs[output]); }
};

/// With a `part` above 0, the outputs carry its number, as -noappend asks. Throws an Error for a format that wavemd
/// lacks, and for an output that has the name of another file of the run. Without `dhdl`, that file has no name, so
/// that another may take it.
RunFiles nameRunFiles(const FileChoices& flags, const std::string& directory, int part = 0, bool dhdl = false);

/// Throws an Error if two runs would write the same file, as they do if its name is absolute.
void requireSeparateOutputs(std::span<const RunFiles> runs);

/// "md.cpt" and "_prev" give "md_prev.cpt".
std::string withSuffix(const std::string& name, const std::string& suffix);

}  // namespace wavemd::run
