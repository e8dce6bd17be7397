#pragma once

#include "modules/module_list.hpp"

namespace wavemd::modules {

/// Null without -plumed.
std::unique_ptr<Module> makePlumed(const io::RunInput& input, const Saved* saved, const ModuleList& earlier);

}  // namespace wavemd::modules
