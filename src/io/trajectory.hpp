#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "io/frame.hpp"

namespace wavemd::io {

/// Reads an .xtc, .trr, .gro or .pdb file frame by frame. The name's extension picks the format. A file that is empty,
/// cut or damaged throws an Error that names it.
class TrajectoryReader {
public:
    explicit TrajectoryReader(const std::string& path);
    /// Reads bytes that outlive the reader.
    TrajectoryReader(std::span<const unsigned char> bytes, const std::string& name);
    TrajectoryReader(const TrajectoryReader&) = delete;
    TrajectoryReader& operator=(const TrajectoryReader&) = delete;
    ~TrajectoryReader();

    /// The next frame, or nothing at the end of the file.
    std::optional<Frame> next();

private:
    struct Source;
    std::unique_ptr<Source> source_;
};

/// All frames of a small file.
std::vector<Frame> readFrames(const std::string& path);

}  // namespace wavemd::io
