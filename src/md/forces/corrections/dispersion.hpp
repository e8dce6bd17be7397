#pragma once

#include "base/qualifiers.hpp"
#include "md/model/units.hpp"

namespace wavemd::md {

struct System;

/// The LJ energy and virial that the cut-off and its modifier remove from a uniform fluid. Volumes are in nm^3.
struct DispersionTail {
    double energyTimesVolume = 0;
    double selfEnergy = 0;  // the integral counts each atom with itself; this takes that out
    double virialTimesVolume = 0;

    WAVEMD_HOST_DEVICE double energy(double volume) const { return energyTimesVolume / volume + selfEnergy; }
    /// Each diagonal element.
    WAVEMD_HOST_DEVICE double virial(double volume) const { return virialTimesVolume / volume; }
    /// "Pres. DC", in bar. The virial of the forces already includes it.
    WAVEMD_HOST_DEVICE double pressure(double volume) const {
        return 0 - 2 * barPerEnergyDensity * virial(volume) / volume;  // no virial gives 0, not -0
    }
};

/// All zeros with DispCorr = no.
DispersionTail dispersionTail(const System& system);

}  // namespace wavemd::md
