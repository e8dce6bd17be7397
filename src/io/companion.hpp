#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/cpt.hpp"

// The file beside a checkpoint, with what the .cpt has no place for. It has a record for each of the latest
// checkpoints, so that it can be replaced before them and still serve whichever one survives a crash.
namespace wavemd::io {

struct CompanionRecord {
    std::int64_t step = 0;
    std::string positionsDigest;                  // ties the record to one checkpoint
    std::vector<double> exactTensors;             // the checkpoint's, which it rounds to single precision
    std::map<std::string, std::string> sections;  // the exact state of each module, by its name
    std::map<std::string, FileMark> files;        // the outputs that GROMACS does not know

    bool operator==(const CompanionRecord&) const = default;
};

/// A record with the step, the digest and the tensors of `checkpoint`.
CompanionRecord makeCompanionRecord(const Checkpoint& checkpoint);
/// Finds the record of `checkpoint`, if there is one, and gives the checkpoint's tensors their lost digits back.
const CompanionRecord* applyCompanion(std::span<const CompanionRecord> records, Checkpoint& checkpoint);

std::string encodeCompanion(std::span<const CompanionRecord> records);
/// Throws an Error that calls the file `name`, if it is damaged or of a later version.
std::vector<CompanionRecord> parseCompanion(std::string_view text, const std::string& name);

}  // namespace wavemd::io
