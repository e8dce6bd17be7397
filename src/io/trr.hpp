#pragma once

#include <string>

#include "io/frame.hpp"

namespace wavemd::io {

class XdrReader;

/// The bytes of one frame. A .trr file is its frames in a row.
std::string encodeTrr(const FrameView& frame);

Frame readTrrFrame(XdrReader& in);

}  // namespace wavemd::io
