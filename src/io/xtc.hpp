#pragma once

#include <string>

#include "io/frame.hpp"

namespace wavemd::io {

class XdrReader;

/// The bytes of one frame, with the positions rounded to 1 / precision nm. An .xtc file is its frames in a row.
/// Throws Error if a position is not finite or too large for that precision.
std::string encodeXtc(const FrameView& frame, double precision);

Frame readXtcFrame(XdrReader& in);

}  // namespace wavemd::io
