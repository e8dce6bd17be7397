#pragma once

#include <algorithm>

#include "md/model/units.hpp"
#include "md/update/coupling/coupling_state.hpp"
#include "md/update/coupling/random.hpp"

namespace wavemd::md {

WAVEMD_HOST_DEVICE double temperatureOf(double kinetic, double degreesOfFreedom) {
    return degreesOfFreedom > 0 ? 2 * kinetic / (degreesOfFreedom * boltzmann) : 0;
}

/// Linear between the points, and constant after the last one unless the schedule is periodic.
template <class Real, class Points>
WAVEMD_HOST_DEVICE double annealedTemperature(const HeatBath<Real>& bath, const Points& points, double time) {
    const int last = bath.firstPoint + bath.pointCount - 1;
    if (bath.annealing == Annealing::periodic && points[last].time > 0) {
        time -= points[last].time * std::trunc(time / points[last].time);
    }
    for (int i = bath.firstPoint; i < last; ++i) {
        const AnnealingPoint from = points[i];
        const AnnealingPoint to = points[i + 1];
        if (time > to.time) continue;
        const double share = to.time > from.time ? (time - from.time) / (to.time - from.time) : 1;
        return from.temperature + share * (to.temperature - from.temperature);
    }
    return points[last].temperature;
}

/// lambda^2 = 1 + (period / tau) (T0 / T - 1), with lambda kept within 0.8 and 1.25.
template <class Real>
WAVEMD_HOST_DEVICE double berendsenLambda(const HeatBath<Real>& bath, double kinetic, double period) {
    const double temperature = temperatureOf(kinetic, bath.degreesOfFreedom);
    if (!(bath.couplingTime > 0 && temperature > 0)) return 1;
    const double square = 1 + period / bath.couplingTime * (bath.referenceTemperature / temperature - 1);
    return std::sqrt(std::min(std::max(square, 0.8 * 0.8), 1.25 * 1.25));
}

/// Equation A7 of Bussi, Donadio and Parrinello, J. Chem. Phys. 126, 014101 (2007).
template <class Real>
WAVEMD_HOST_DEVICE double rescalingLambda(const HeatBath<Real>& bath, double kinetic, double period,
                                          RandomSequence random) {
    if (!(bath.couplingTime >= 0 && bath.degreesOfFreedom > 0 && kinetic > 0)) return 1;
    const double memory = bath.couplingTime > 0.1 * period ? std::exp(-period / bath.couplingTime) : 0;
    const double fresh = (1 - memory) * boltzmann * bath.referenceTemperature / (2 * kinetic);
    const double along = std::sqrt(memory) + std::sqrt(fresh) * random.normal();
    return std::sqrt(along * along + fresh * random.chiSquared(bath.degreesOfFreedom - 1));
}

/// The mass of a link of a Nose-Hoover chain, in kJ/mol ps^2; 0 if the group is not coupled. tau-t is the period.
template <class Real>
WAVEMD_HOST_DEVICE double linkMass(const HeatBath<Real>& bath, int link) {
    if (!(bath.couplingTime > 0 && bath.degreesOfFreedom > 0)) return 0;
    const double time = bath.couplingTime / (2 * std::numbers::pi);
    return (link == 0 ? bath.degreesOfFreedom : 1) * boltzmann * bath.massTemperature * time * time;
}

template <class Real>
WAVEMD_HOST_DEVICE double linkAcceleration(const HeatBath<Real>& bath, int link, double kinetic) {
    const double kT = boltzmann * bath.referenceTemperature;
    if (link == 0) return (2 * kinetic - bath.degreesOfFreedom * kT) / linkMass(bath, 0);
    const double rate = bath.xiRate[link - 1];
    return (linkMass(bath, link - 1) * rate * rate - kT) / linkMass(bath, link);
}

template <class Real>
WAVEMD_HOST_DEVICE double chainEnergy(const HeatBath<Real>& bath, int length) {
    double energy = 0;
    for (int link = 0; link < length; ++link) {
        const double kT = (link == 0 ? bath.degreesOfFreedom : 1) * boltzmann * bath.referenceTemperature;
        energy += linkMass(bath, link) * bath.xiRate[link] * bath.xiRate[link] / 2 + kT * bath.xi[link];
    }
    return energy;
}

/// Leap-frog's Nose-Hoover thermostat has one link. Its friction acts on the mean of the old and the new velocity.
template <class Real>
WAVEMD_HOST_DEVICE void advanceSingleLink(HeatBath<Real>& bath, double kinetic, double period) {
    if (!(linkMass(bath, 0) > 0)) return;
    const double before = bath.xiRate[0];
    bath.xiRate[0] += period * linkAcceleration(bath, 0, kinetic);
    bath.xi[0] += period * (before + bath.xiRate[0]) / 2;
    const double damping = period * bath.xiRate[0] / 2;
    bath.factors.keep = static_cast<Real>((1 - damping) / (1 + damping));
    bath.factors.gain = static_cast<Real>(1 / (1 + damping));
}

template <class Real>
WAVEMD_HOST_DEVICE void kickLink(HeatBath<Real>& bath, int link, int length, double kinetic, double time) {
    const double damping = link + 1 < length ? std::exp(-time / 2 * bath.xiRate[link + 1]) : 1;
    bath.xiRate[link] = (bath.xiRate[link] * damping + time * linkAcceleration(bath, link, kinetic)) * damping;
}

/// Advances a chain by `time` and returns the factor on the velocities: the splitting of Martyna, Tuckerman, Tobias
/// and Klein, Mol. Phys. 87, 1117 (1996), with Suzuki's five weights of fourth order.
template <class Real>
WAVEMD_HOST_DEVICE double advanceChain(HeatBath<Real>& bath, int length, double kinetic, double time) {
    if (!(linkMass(bath, 0) > 0)) return 1;
    constexpr double outerWeight = 0.4144907717943757;  // 1 / (4 - 4^(1/3))
    double scale = 1;
    for (int part = 0; part < 5; ++part) {
        const double dt = time * (part == 2 ? 1 - 4 * outerWeight : outerWeight);
        for (int link = length - 1; link >= 0; --link) kickLink(bath, link, length, kinetic * scale * scale, dt / 2);
        scale *= std::exp(-dt * bath.xiRate[0]);
        for (int link = 0; link < length; ++link) bath.xi[link] += dt * bath.xiRate[link];
        for (int link = 0; link < length; ++link) kickLink(bath, link, length, kinetic * scale * scale, dt / 2);
    }
    return scale;
}

/// Sets the bath's factors for an update on which the thermostat acts.
template <class Real>
WAVEMD_HOST_DEVICE void applyThermostat(HeatBath<Real>& bath, const CouplingParameters& p, RandomSequence random) {
    const double kinetic = trace(bath.kinetic.template as<double>());
    if (p.thermostat != Thermostat::noseHoover) {
        bath.lambda = p.thermostat == Thermostat::berendsen
                          ? berendsenLambda(bath, kinetic, p.thermostatPeriod)
                          : rescalingLambda(bath, kinetic, p.thermostatPeriod, random);
        bath.factors.keep = static_cast<Real>(bath.lambda);
        const double applied = bath.factors.keep;
        bath.integral -= (applied * applied - 1) * kinetic;
    } else if (p.integrator == Integrator::velocityVerlet) {
        bath.factors.keep = static_cast<Real>(advanceChain(bath, p.chainLength, kinetic, p.thermostatPeriod / 2));
    } else {
        advanceSingleLink(bath, kinetic, p.thermostatPeriod);
    }
}

/// The exact solution of the friction and noise of sd over one step.
template <class Real>
WAVEMD_HOST_DEVICE void setFriction(HeatBath<Real>& bath, double timeStep) {
    bath.factors.friction = static_cast<Real>(bath.couplingTime > 0 ? std::exp(-timeStep / bath.couplingTime) : 1);
    const double kept = bath.factors.friction;
    bath.factors.noise = static_cast<Real>(std::sqrt(boltzmann * bath.referenceTemperature * (1 - kept * kept)));
}

}  // namespace wavemd::md
