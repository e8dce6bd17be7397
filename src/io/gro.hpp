#pragma once

#include <string>

#include "io/frame.hpp"
#include "md/model/topology.hpp"

namespace wavemd::io {

class LineReader;

/// The text of a .gro file with one frame.
std::string encodeGro(const md::Topology& topology, const FrameView& frame);

Frame readGroFrame(LineReader& in);

}  // namespace wavemd::io
