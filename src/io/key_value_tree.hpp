#pragma once

#include <string>
#include <vector>

#include "io/xdr.hpp"

namespace wavemd::io {

/// A leaf of the trees in which GROMACS's modules store their settings and state.
struct TreeLeaf {
    std::string path;             // its keys, each after a '/'
    std::string text;             // the value as it is printed; empty for an array
    std::vector<double> numbers;  // the number or truth value, or all of those in an array
};

/// Reads a tree and gives its leaves in order.
std::vector<TreeLeaf> readKeyValueTree(XdrReader& in);

}  // namespace wavemd::io
