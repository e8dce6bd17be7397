#pragma once

#include "io/cpt.hpp"
#include "io/xdr.hpp"

namespace wavemd::io::cpt {

inline constexpr unsigned allAwhEntries = 0b11'1111'1111;

AwhHistory readAwhHistory(XdrReader& in, int version);
void writeAwhHistory(XdrWriter& out, const AwhHistory& history);

}  // namespace wavemd::io::cpt
