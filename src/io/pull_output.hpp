#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "io/xvg.hpp"
#include "pull/records.hpp"
#include "pull/settings.hpp"

// The text of the pull files. The caller owns the files: pullx exists if pull-nstxout is not 0, pullf if pull-nstfout
// is not 0, and the work file if a coordinate moves and either of the two exists.
namespace wavemd::io {

// The `@` lines of a header. They follow the caller's `#` lines; `-xvg none` and appending drop both.
std::string pullValuesHeader(const pull::Settings& settings, Plotter plotter = Plotter::xmgrace);
std::string pullForcesHeader(const pull::Settings& settings, Plotter plotter = Plotter::xmgrace);
std::string pullWorkHeader(std::span<const int> movingCoordinates, Plotter plotter = Plotter::xmgrace);

// The lines that these rows add to each file.
std::string pullValuesText(const pull::Settings& settings, std::span<const pull::Row> rows);
std::string pullForcesText(std::span<const pull::Row> rows);
std::string pullWorkText(std::span<const int> movingCoordinates, std::span<const pull::Row> rows);

}  // namespace wavemd::io
