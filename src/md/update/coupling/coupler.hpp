#pragma once

#include "md/update/coupling/barostat.hpp"
#include "md/update/coupling/thermostat.hpp"

namespace wavemd::md {

/// Carries out a CouplingPlan on the sums over the atoms, in one thread. `Span` is std::span or a DeviceSpan.
/// `Sums` has take(index), which returns a sum of MeasureIndex and clears it, and forceVirial(element).
template <class Real, template <class> class Span, class Sums>
struct Coupler {
    const CouplingParameters& parameters;
    CouplingState<Real>& state;
    Span<HeatBath<Real>> baths;
    Span<BulkMotion<Real>> motions;
    Span<const AnnealingPoint> annealingPoints;
    Sums sums;

    WAVEMD_HOST_DEVICE void run(const CouplingPlan& plan) {
        const bool fullStep = parameters.integrator == Integrator::velocityVerlet;
        if (plan.reducesBox) reduceBox(state);
        for (int bath = 0; bath < bathCount(); ++bath) updateBath(bath, plan);
        if (plan.takesKinetic) {
            state.previousMassSlope = state.massSlope;
            state.massSlope = static_cast<Real>(sums.take(MeasureIndex::massSlope));
            takeFlow(plan.fitsFlow);
        }
        if (plan.removesMotion) {
            for (int group = 0; group < static_cast<int>(motions.size()); ++group) findMotion(group);
        }
        // md-vv reports the energies from before its thermostat acts, and leap-frog those from after its update.
        if (plan.setsFactors && fullStep) state.observed.couplingEnergy = couplingEnergy();
        if (plan.setsFactors) setFactors(plan);
        if (plan.observes) observe(fullStep);
        if (plan.keepsPressure) state.previousPressure = state.observed.pressure.template as<Real>();
        if (plan.keepsPressure && plan.acceleratesBox) accelerateBox(state, parameters);
        if (plan.scalesBox) {
            const double fixed = parameters.ensembleTemperature;
            scaleBox(state, parameters, fixed >= 0 ? fixed : baths[0].referenceTemperature,
                     {parameters.seed, plan.step, RandomUse::barostat, 0});
        }
        if (plan.deformsBox) deformBox(state, parameters, plan.step + 1);
        if (plan.observes && !fullStep) state.observed.couplingEnergy = couplingEnergy();
    }

private:
    WAVEMD_HOST_DEVICE int bathCount() const { return static_cast<int>(baths.size()); }

    WAVEMD_HOST_DEVICE Double3 takeVector(int first) {
        return {sums.take(first), sums.take(first + 1), sums.take(first + 2)};
    }

    WAVEMD_HOST_DEVICE Tensor takeSymmetric(int first) {
        const Double3 on = takeVector(first);
        const Double3 off = takeVector(first + 3);
        return {{on.x, off.x, off.y}, {off.x, on.y, off.z}, {off.y, off.z, on.z}};
    }

    WAVEMD_HOST_DEVICE void updateBath(int index, const CouplingPlan& plan) {
        HeatBath<Real>& bath = baths[index];
        if (bath.annealing != Annealing::none) {
            const double time = parameters.startTime + static_cast<double>(plan.step) * parameters.timeStep;
            bath.referenceTemperature = std::max(0.0, annealedTemperature(bath, annealingPoints, time));
        }
        if (plan.takesKinetic) {
            bath.previousKinetic = bath.kinetic;
            bath.kinetic = takeSymmetric(MeasureIndex::kinetic(index)).template as<Real>();
        }
        if (plan.endsChainPeriod) {
            bath.chainScale = static_cast<Real>(
                advanceChain(bath, parameters.chainLength, trace(bath.kinetic), parameters.thermostatPeriod / 2));
            bath.kinetic = bath.kinetic * (bath.chainScale * bath.chainScale);
        }
    }

    /// The flow of a deformation has no natural zero, so the motion of the whole counts as flow too.
    WAVEMD_HOST_DEVICE void takeFlow(bool fits) {
        const Double3 momentum = takeVector(MeasureIndex::flow);
        const double cosineMomentum = sums.take(MeasureIndex::flow + 3);
        if (parameters.deforms)
            baths[0].kinetic -= outer(momentum, momentum / (2 * parameters.totalMass)).template as<Real>();
        if (fits) state.cosineMomentum = static_cast<Real>(cosineMomentum);
        state.observed.cosineAmplitude = cosineMomentum / parameters.totalMass;
    }

    WAVEMD_HOST_DEVICE void findMotion(int group) {
        BulkMotion<Real>& motion = motions[group];
        if (!(motion.mass > 0)) return;
        const MeasureIndex index{bathCount()};
        Double3 velocity = takeVector(index.momentum(group)) / motion.mass;
        if (parameters.motionAxes == 2) velocity.z = 0;
        motion.velocity = velocity.as<Real>();
        if (parameters.motionRemoval != MotionRemoval::angular) return;

        const Double3 centre = takeVector(index.moments(group)) / motion.mass;
        const Double3 angularMomentum = takeVector(index.moments(group) + 3) - cross(centre, velocity) * motion.mass;
        const Tensor spread = takeSymmetric(index.moments(group) + 6) - outer(centre, centre) * motion.mass;
        // The small excess gives a linear molecule an inverse, and no spin about its own axis.
        const Tensor inertia = unitTensor() * (trace(spread) * (1 + 1e-7)) - spread;
        const bool extended = motion.atoms > 1 && trace(spread) > 0;
        motion.centre = centre.as<Real>();
        motion.spin = extended ? (inverse(inertia) * angularMomentum).as<Real>() : Vec3<Real>{};
    }

    WAVEMD_HOST_DEVICE void setFactors(const CouplingPlan& plan) {
        for (int index = 0; index < bathCount(); ++index) {
            HeatBath<Real>& bath = baths[index];
            bath.factors = {};
            bath.lambda = 1;
            if (parameters.integrator == Integrator::stochastic) setFriction(bath, parameters.timeStep);
            if (plan.thermostat) {
                applyThermostat(bath, parameters, {parameters.seed, plan.step, RandomUse::thermostat, index});
            }
        }
        if (plan.acceleratesBox) accelerateBox(state, parameters);
        state.drag = plan.dragsAtoms ? dragOf(state, parameters) : Mat3<Real>{};
    }

    WAVEMD_HOST_DEVICE void observe(bool fullStep) {
        Tensor kinetic;
        for (int index = 0; index < bathCount(); ++index) {
            HeatBath<Real>& bath = baths[index];
            const Tensor latest = bath.kinetic.template as<double>();
            const Tensor own = fullStep ? latest : (latest + bath.previousKinetic.template as<double>()) * 0.5;
            bath.temperature = temperatureOf(trace(own), bath.degreesOfFreedom);
            if (bath.degreesOfFreedom > 0) kinetic += own;
        }
        // Under md-vv, a constraint force has half a step in which to cause its displacement.
        const auto row = [&](int first) {
            return Double3{sums.forceVirial(first), sums.forceVirial(first + 1), sums.forceVirial(first + 2)} +
                   takeVector(MeasureIndex::constraintVirial + first) * (fullStep ? 2 : 1);
        };
        Observation& observed = state.observed;
        observed.box = state.box.template as<double>();
        observed.virial = {row(0), row(3), row(6)};
        observed.kinetic = trace(kinetic);
        observed.squaredDeviation = sums.take(MeasureIndex::squaredDeviation);
        observed.massSlope = fullStep ? state.massSlope : (state.massSlope + state.previousMassSlope) / 2;
        observed.constraintSlope = sums.take(MeasureIndex::constraintSlope) * (fullStep ? 2 : 1);
        const double toPressure = parameters.hasPressure ? 2 * barPerEnergyDensity / determinant(observed.box) : 0;
        observed.pressure = (kinetic - observed.virial) * toPressure;
    }

    WAVEMD_HOST_DEVICE double couplingEnergy() const {
        double energy = barostatEnergy(state, parameters);
        for (int bath = 0; bath < bathCount() && parameters.thermostat != Thermostat::none; ++bath) {
            energy += parameters.thermostat == Thermostat::noseHoover ? chainEnergy(baths[bath], parameters.chainLength)
                                                                      : baths[bath].integral;
        }
        return energy;
    }
};

}  // namespace wavemd::md
