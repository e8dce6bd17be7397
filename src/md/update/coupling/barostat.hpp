#pragma once

#include <algorithm>

#include "md/model/units.hpp"
#include "md/update/coupling/coupling_state.hpp"
#include "md/update/coupling/random.hpp"

namespace wavemd::md {

WAVEMD_HOST_DEVICE Tensor unitTensor() { return diagonalMatrix(Double3{1, 1, 1}); }
WAVEMD_HOST_DEVICE Double3 diagonalOf(const Tensor& t) { return {t.x.x, t.y.y, t.z.z}; }

/// Adds the upper triangle to the lower, which to first order is a rotation. It keeps the box lower triangular.
WAVEMD_HOST_DEVICE Tensor foldedDown(const Tensor& t) {
    return {{t.x.x, 0, 0}, {t.y.x + t.x.y, t.y.y, 0}, {t.z.x + t.x.z, t.z.y + t.y.z, t.z.z}};
}

/// Keeps rounding from changing the proportions that the barostat must leave alone.
WAVEMD_HOST_DEVICE Tensor withShape(Tensor box, const Tensor& relative, const CouplingParameters& p) {
    const PressureGeometry geometry = p.geometry;
    if (p.deforms || (geometry != PressureGeometry::isotropic && geometry != PressureGeometry::semiIsotropic))
        return box;
    const double height = box.z.z;
    box.y = relative.y * box.x.x;
    box.z = relative.z * box.x.x;
    if (geometry == PressureGeometry::semiIsotropic) box.z.z = height;
    return box;
}

/// Twice the longest cut-off with which no atom meets two images of another.
WAVEMD_HOST_DEVICE double shortestWidth(const Tensor& box, int periodicAxes) {
    const double inPlane = std::min(box.x.x, std::min(norm(box.y), 2 * box.y.y));
    if (periodicAxes == 2) return inPlane;
    return std::min(std::min(inPlane, norm(box.z)), 2 * std::min(box.y.y - std::abs(box.z.y), box.z.z));
}

/// Picks the least skewed vectors of the same lattice. The margin keeps a box at the limit from flipping to and fro.
template <class Real>
WAVEMD_HOST_DEVICE void reduceBox(CouplingState<Real>& state) {
    const auto reduce = [&](int row, int by) {
        const Real ratio = state.box[row][by] / state.box[by][by];
        if (!(std::abs(ratio) > static_cast<Real>(0.5005))) return;
        state.box[row] -= state.box[by] * std::rint(ratio);
        state.boxVelocity[row] -= state.boxVelocity[by] * std::rint(ratio);
    };
    reduce(2, 1);
    reduce(2, 0);
    reduce(1, 0);
}

/// For each axis, the pressure that it answers to, less its reference.
WAVEMD_HOST_DEVICE Double3 excessPressure(const CouplingParameters& p, const Tensor& pressure, const Tensor& box) {
    const double lateral = (pressure.x.x + pressure.y.y) / 2;
    const double mean = trace(pressure) / 3;
    const Double3 reference = diagonalOf(p.pressure);
    switch (p.geometry) {
        case PressureGeometry::isotropic: return Double3{mean, mean, mean} - reference;
        case PressureGeometry::semiIsotropic: return Double3{lateral, lateral, pressure.z.z} - reference;
        case PressureGeometry::anisotropic: return diagonalOf(pressure) - reference;
        default:
            return {lateral - reference.z + reference.x / box.z.z, lateral - reference.z + reference.y / box.z.z,
                    pressure.z.z - reference.z};
    }
}

/// The matrix mu of x <- x mu under Berendsen's barostat.
WAVEMD_HOST_DEVICE Tensor berendsenScaling(const CouplingParameters& p, const Tensor& pressure, const Tensor& box) {
    const Tensor response = p.compressibility * (p.barostatPeriod / p.barostatTime);
    const Double3 excess = excessPressure(p, pressure, box);
    if (p.geometry == PressureGeometry::surfaceTension) {
        // The tension is judged with the height and the normal pressure that this scaling will give.
        const double relief = p.compressibility.z.z != 0 ? excess.z * p.barostatPeriod / p.barostatTime : 0;
        const double muZ = 1 + p.compressibility.z.z * relief;
        const double difference = (pressure.x.x + pressure.y.y) / 2 - (pressure.z.z - relief);
        return diagonalMatrix(Double3{1 + response.x.x * (p.pressure.x.x / (muZ * box.z.z) + difference) / 2,
                                      1 + response.y.y * (p.pressure.y.y / (muZ * box.z.z) + difference) / 2, muZ});
    }
    if (p.geometry != PressureGeometry::anisotropic) {
        return unitTensor() + diagonalMatrix(scaled(diagonalOf(response), excess) / 3);
    }
    const Tensor all = pressure - p.pressure;
    const Tensor strain{scaled(response.x, all.x), scaled(response.y, all.y), scaled(response.z, all.z)};
    return unitTensor() + foldedDown(strain * (1.0 / 3));
}

/// The same under stochastic cell rescaling: Bernetti and Bussi, J. Chem. Phys. 153, 114107 (2020). Axes that scale
/// together share one random number.
WAVEMD_HOST_DEVICE Tensor cellRescaling(const CouplingParameters& p, const Tensor& pressure, const Tensor& box,
                                        double temperature, RandomSequence random) {
    const bool isotropic = p.geometry == PressureGeometry::isotropic;
    const Double3 excess = excessPressure(p, pressure, box);
    const double thermalPressure = boltzmann * temperature * barPerEnergyDensity / determinant(box);
    const double lateralNoise = random.normal();
    const double normalNoise = isotropic ? lateralNoise : random.normal();
    const auto factor = [&](double compressibility, double excessHere, double noise, int axesTogether) {
        const double response = compressibility * p.barostatPeriod / (3 * p.barostatTime);
        return std::exp(response * excessHere + std::sqrt(2 * response * thermalPressure / axesTogether) * noise);
    };
    return diagonalMatrix(Double3{factor(p.compressibility.x.x, excess.x, lateralNoise, isotropic ? 3 : 2),
                                  factor(p.compressibility.y.y, excess.y, lateralNoise, isotropic ? 3 : 2),
                                  factor(p.compressibility.z.z, excess.z, normalNoise, isotropic ? 3 : 1)});
}

/// Parrinello-Rahman's 1 / W = 4 pi^2 beta / (3 tau^2 L), for each element of the box.
WAVEMD_HOST_DEVICE Tensor inverseBoxMass(const CouplingParameters& p, const Tensor& box) {
    const double longest = std::max(box.x.x, std::max(box.y.y, box.z.z));
    const double frequency = 2 * std::numbers::pi / p.barostatTime;
    return p.compressibility * (frequency * frequency / (3 * longest));
}

/// d^2 box / dt^2 = V W^-1 box^-T (P - P0), averaged over the axes that scale together.
WAVEMD_HOST_DEVICE Tensor boxAcceleration(const CouplingParameters& p, const Tensor& pressure, const Tensor& box) {
    Tensor excess = pressure - p.pressure;
    if (p.geometry == PressureGeometry::surfaceTension) {
        const double difference = (pressure.x.x + pressure.y.y) / 2 - pressure.z.z;
        excess.x.x = difference + p.pressure.x.x / box.z.z;
        excess.y.y = difference + p.pressure.y.y / box.z.z;
    }
    Tensor force = foldedDown(transposed(inverse(box)) * excess);
    const Tensor mobility = inverseBoxMass(p, box) * determinant(box);
    const Double3 rates{force.x.x / box.x.x, force.y.y / box.y.y, force.z.z / box.z.z};
    if (p.geometry == PressureGeometry::isotropic) return box * (mobility.x.x * (rates.x + rates.y + rates.z) / 3);
    if (p.geometry != PressureGeometry::anisotropic) {
        force.x = box.x * ((rates.x + rates.y) / 2);
        force.y = box.y * ((rates.x + rates.y) / 2);
    }
    return {scaled(mobility.x, force.x), scaled(mobility.y, force.y), scaled(mobility.z, force.z)};
}

/// box^-1 change, without the shear if no shear is coupled.
WAVEMD_HOST_DEVICE Tensor relativeChange(const CouplingParameters& p, const Tensor& box, const Tensor& change) {
    const Tensor full = inverse(box) * change;
    return hasShear(p.compressibility) ? full : diagonalMatrix(diagonalOf(full));
}

template <class Real>
WAVEMD_HOST_DEVICE void accelerateBox(CouplingState<Real>& state, const CouplingParameters& p) {
    const Tensor box = state.box.template as<double>();
    const Tensor push = boxAcceleration(p, state.previousPressure.template as<double>(), box) * p.barostatPeriod;
    const Tensor velocity =
        withShape(state.boxVelocity.template as<double>() + push, state.relativeBox.template as<double>(), p);
    state.boxVelocity = velocity.as<Real>();
}

template <class Real>
WAVEMD_HOST_DEVICE Mat3<Real> dragOf(const CouplingState<Real>& state, const CouplingParameters& p) {
    const Tensor rate = relativeChange(p, state.box.template as<double>(), state.boxVelocity.template as<double>());
    return (rate * p.barostatPeriod).as<Real>();
}

/// Gives the box its new size, and sets the strains that the atoms have to follow.
template <class Real>
WAVEMD_HOST_DEVICE void scaleBox(CouplingState<Real>& state, const CouplingParameters& p, double temperature,
                                 RandomSequence random) {
    const Tensor box = state.box.template as<double>();
    const Tensor relative = state.relativeBox.template as<double>();
    if (p.barostat == Barostat::parrinelloRahman) {
        const Tensor next = withShape(box + state.boxVelocity.template as<double>() * p.barostatPeriod, relative, p);
        state.strain = (relativeChange(p, box, next) - unitTensor()).as<Real>();
        state.box = next.as<Real>();
        return;
    }
    const bool stochastic = p.barostat == Barostat::cellRescale;
    const Tensor mu = stochastic ? cellRescaling(p, state.observed.pressure, box, temperature, random)
                                 : berendsenScaling(p, state.observed.pressure, box);
    const Tensor strain = mu - unitTensor();
    state.barostatIntegral -= 2 * trace(strain * transposed(state.observed.virial));
    state.strain = strain.as<Real>();
    if (stochastic) state.velocityStrain = (inverse(mu) - unitTensor()).as<Real>();
    state.box = withShape(box * mu, relative, p).as<Real>();
}

/// Sets the elements that `deform` names to their values at a step. Of the lattice's vectors, it takes those that are
/// nearest to the present ones, since only a search may pick others.
template <class Real>
WAVEMD_HOST_DEVICE void deformBox(CouplingState<Real>& state, const CouplingParameters& p, std::int64_t step) {
    const Tensor before = state.box.template as<double>();
    const Tensor wanted = p.boxAtStepZero + p.deformation * (static_cast<double>(step) * p.timeStep);
    const auto rowOf = [](const Double3& rate, const Double3& moved, const Double3& kept) {
        return Double3{rate.x != 0 ? moved.x : kept.x, rate.y != 0 ? moved.y : kept.y, rate.z != 0 ? moved.z : kept.z};
    };
    Tensor box{rowOf(p.deformation.x, wanted.x, before.x), rowOf(p.deformation.y, wanted.y, before.y),
               rowOf(p.deformation.z, wanted.z, before.z)};
    box.y.x -= box.x.x * std::rint((box.y.x - before.y.x) / box.x.x);
    const double turns = std::rint((box.z.y - before.z.y) / box.y.y);
    box.z.y -= box.y.y * turns;
    if (p.deformation.z.x != 0) box.z.x -= box.y.x * turns;  // otherwise it has kept the change of the last search
    box.z.x -= box.x.x * std::rint((box.z.x - before.z.x) / box.x.x);
    state.box = box.as<Real>();
}

/// The barostat's share of the conserved energy.
template <class Real>
WAVEMD_HOST_DEVICE double barostatEnergy(const CouplingState<Real>& state, const CouplingParameters& p) {
    if (p.barostat == Barostat::none) return 0;
    if (p.barostat != Barostat::parrinelloRahman) return state.barostatIntegral;
    const Tensor box = state.box.template as<double>();
    const Tensor inverseMass = inverseBoxMass(p, box);
    const auto kinetic = [](const Double3& velocity, const Double3& mobility) {
        const auto part = [](double v, double w) { return w > 0 ? v * v / (2 * w) : 0; };
        return part(velocity.x, mobility.x) + part(velocity.y, mobility.y) + part(velocity.z, mobility.z);
    };
    const Tensor v = state.boxVelocity.template as<double>();
    const double motion = kinetic(v.x, inverseMass.x) + kinetic(v.y, inverseMass.y) + kinetic(v.z, inverseMass.z);
    return (motion + determinant(box) * trace(p.pressure) / 3) / barPerEnergyDensity;
}

}  // namespace wavemd::md
