#pragma once

#include "modules/module_list.hpp"

namespace wavemd::modules {

/// AWH. Null if the input has none. It attaches itself to the pulling among `earlier`.
std::unique_ptr<Module> makeAdaptiveBias(const io::RunInput& input, const Saved* saved, const ModuleList& earlier);

}  // namespace wavemd::modules
