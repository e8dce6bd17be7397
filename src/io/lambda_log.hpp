#pragma once

#include <cstdint>
#include <string>

#include "md/model/alchemy_settings.hpp"
#include "md/model/alchemy_state.hpp"

// The passages of the log that concern lambda, in GROMACS's words and columns.
namespace wavemd::io {

std::string lambdasText(const md::Lambdas& lambdas, bool initial);

/// The table of the states with their visits and weights, and at the steps of nst-transition-matrix the matrices.
std::string walkText(const md::AlchemySettings& settings, const md::WalkHistory& history, int state, std::int64_t step);

}  // namespace wavemd::io
