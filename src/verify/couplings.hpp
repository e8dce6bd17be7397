#pragma once

#include "verify/inputs.hpp"

// Thermostats and barostats that are strong enough to show within a few steps.
namespace wavemd::verify {

inline Change thermostat(md::Thermostat kind) {
    return [=](md::System& system) {
        system.settings.thermostat.kind = kind;
        system.settings.thermostat.groups[0].couplingTime = 0.2;
    };
}

inline Change integratedBy(md::Integrator integrator) {
    return [=](md::System& system) {
        system.settings.integrator = integrator;
        system.settings.thermostat.groups[0].couplingTime = 0.2;
    };
}

inline Change barostat(md::Barostat kind) {
    return [=](md::System& system) {
        md::Settings& settings = system.settings;
        settings.thermostat.ensemble = md::EnsembleTemperature::constant;
        settings.thermostat.ensembleTemperature = settings.thermostat.groups[0].temperature;
        settings.barostat.kind = kind;
        settings.barostat.pressure = diagonalMatrix(Double3{1, 1, 1});
        settings.barostat.compressibility = settings.barostat.pressure * 4.5e-5;
        settings.vdw.dispersionCorrection = md::DispersionCorrection::energyAndPressure;
    };
}

/// On steps without energies the virial shows only in the box, so the box follows the pressure closely.
inline Change quickBarostat(int interval) {
    return all({barostat(md::Barostat::berendsen), [=](md::System& system) {
                    system.settings.barostat.interval = interval;
                    system.settings.barostat.couplingTime = 0.2;
                }});
}

}  // namespace wavemd::verify
