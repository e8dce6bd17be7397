#include "md/model/conservation.hpp"

namespace wavemd::md {

bool hasConservedEnergy(const Settings& settings) {
    const PressureCouplingSettings& barostat = settings.barostat;
    return (settings.integrator == Integrator::leapFrog || settings.integrator == Integrator::velocityVerlet) &&
           (settings.thermostat.kind != Thermostat::none || barostat.kind != Barostat::none) &&
           !(barostat.kind == Barostat::parrinelloRahman && hasShear(barostat.pressure));
}

double conservedOrTotalEnergy(const Settings& settings, const EnergySample& sample) {
    return hasConservedEnergy(settings) ? sample.conserved : sample.potential + sample.kinetic;
}

bool conservesEnergy(const Settings& settings) {
    const bool isolated = settings.thermostat.kind == Thermostat::none && settings.barostat.kind == Barostat::none &&
                          settings.integrator != Integrator::stochastic;
    const auto [x, y, z] = settings.electricField;
    return (isolated || hasConservedEnergy(settings)) && !settings.alchemy.lambdasMove() && !settings.drive.any() &&
           x.amplitude == 0 && y.amplitude == 0 && z.amplitude == 0;
}

}  // namespace wavemd::md
