#pragma once

#include "md/model/settings.hpp"

namespace wavemd::md {

/// The settings without those that pick a temperature, a pressure or the random numbers. What is left includes all that
/// shapes the potential, and a new setting counts as such until it is named here.
inline Settings withoutEnsemble(Settings settings) {
    settings.seed = 0;
    settings.thermostat = {};
    settings.barostat.pressure = {};
    settings.pairList.radius = 0;  // grompp derives it from the temperature
    return settings;
}

}  // namespace wavemd::md
