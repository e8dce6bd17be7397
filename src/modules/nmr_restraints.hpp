#pragma once

#include "modules/module_list.hpp"

namespace wavemd::modules {

/// Null for a topology with neither distance restraints nor orientation restraints.
std::unique_ptr<Module> makeNmrRestraints(const io::RunInput& input, const Saved* saved, const ModuleList& earlier);

}  // namespace wavemd::modules
