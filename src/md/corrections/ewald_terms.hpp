#pragma once

#include "gpu/vector.hpp"

// The terms of an Ewald sum that neither the pairs nor the mesh hold. They count as "Coul. recip.".
namespace wavemd::md {

struct System;

/// The energy of a net charge in its neutralising background, times the volume. Like any energy that goes as 1 / V, it
/// adds minus half of itself to each diagonal element of the virial.
double backgroundEnergyTimesVolume(const System& system);

/// The dipole M in e nm, and the sum of q z^2.
struct ChargeMoments {
    Double3 dipole;
    double zSquared = 0;
};

/// A sphere in a dielectric (epsilon-surface): V = weight M^2 / volume, with the dipole of whole molecules.
/// A slab (3dc; Yeh and Berkowitz, with the net charge Q of Ballenegger et al.):
///   V = weight (Mz^2 - Q sum q z^2 - Q^2 Lz^2 / 12) / volume.
/// As in GROMACS, neither has a virial.
struct DipoleTerm {
    Double3 weights;  // for each axis; all 0 if there is no such term
    double slabCharge = 0;

    WAVEMD_HOST_DEVICE bool present() const { return weights.z != 0; }
    WAVEMD_HOST_DEVICE bool needsWholeMolecules() const { return weights.x != 0; }

    WAVEMD_HOST_DEVICE double energy(const ChargeMoments& moments, double volume, double height) const {
        const double ofCharge = weights.z * slabCharge * (moments.zSquared + slabCharge * height * height / 12);
        return (dot(scaled(weights, moments.dipole), moments.dipole) - ofCharge) / volume;
    }

    /// On a unit charge at the height z.
    WAVEMD_HOST_DEVICE Double3 force(const Double3& dipole, double inverseVolume, double z) const {
        return scaled(weights, Double3{0, 0, slabCharge * z} - dipole) * (2 * inverseVolume);
    }
};

DipoleTerm dipoleTerm(const System& system);

}  // namespace wavemd::md
