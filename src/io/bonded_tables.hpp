#pragma once

#include <span>
#include <string>

#include "md/model/topology.hpp"

namespace wavemd::io {

/// Reads the tables that the topology's interactions name, from those of `paths` that end in _b<n>.xvg, _a<n>.xvg or
/// _d<n>.xvg. Returns notes for the user. Throws an Error if one is missing or unsound.
std::vector<std::string> readBondedTables(std::span<const std::string> paths, md::Topology& topology);

}  // namespace wavemd::io
