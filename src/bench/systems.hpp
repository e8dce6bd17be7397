#pragma once

#include <span>
#include <string>

#include "io/tpr.hpp"

namespace wavemd::bench {

/// Copies of an equilibrated box with one peptide in water.
struct BuiltInBench {
    const char* name;
    const char* unit;  // the name of a built-in input
    Int3 tiles;
    bool pulls = false;      // an umbrella holds two of the peptides
    bool decouples = false;  // the first peptide is on its way out, with 21 lambda states
    int members = 1;         // of a batch

    int copies() const { return members * tiles.x * tiles.y * tiles.z; }
    io::RunInput make() const;
};

/// From the cheapest to the dearest.
std::span<const BuiltInBench> builtInBenches();

/// Throws an Error that lists the names.
const BuiltInBench& findBuiltInBench(const std::string& name);

}  // namespace wavemd::bench
