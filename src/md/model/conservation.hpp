#pragma once

#include "md/model/energy_sample.hpp"
#include "md/model/settings.hpp"

namespace wavemd::md {

/// Whether an energy file has "Conserved En.".
bool hasConservedEnergy(const Settings& settings);

/// That energy, or the total where there is none.
double conservedOrTotalEnergy(const Settings& settings, const EnergySample& sample);

/// Whether that should stay constant: nothing that it leaves out does work on the system.
bool conservesEnergy(const Settings& settings);

}  // namespace wavemd::md
