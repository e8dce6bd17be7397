#pragma once

#include <string>

#include "io/frame.hpp"
#include "md/model/topology.hpp"

namespace wavemd::io {

class LineReader;

/// The text of a .pdb file with one frame.
std::string encodePdb(const md::Topology& topology, const FrameView& frame);

/// A frame with no atoms means that the file has no more.
Frame readPdbFrame(LineReader& in);

}  // namespace wavemd::io
