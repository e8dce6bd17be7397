#pragma once

#include "bench/report.hpp"

// SVG for the page of results. The classes c0 to c6 give each result its colour.
namespace wavemd::bench {

inline constexpr std::size_t benchColours = 7;

/// Speed against atoms, both on logarithmic axes.
std::string sizeChart(std::span<const BenchResult> results);

/// A dot for each device of a cluster, by its distance from the median. Those beyond the tolerance are named.
std::string spreadChart(const BenchSystemResult& system, std::size_t colour, double tolerancePercent);

}  // namespace wavemd::bench
