#pragma once

#include "base/vector.hpp"

// The terms of an Ewald sum that neither the pairs nor the mesh hold. They count as "Coul. recip.".
namespace wavemd::md {

struct System;

/// A net charge in its neutralising background.
struct Background {
    double energyTimesVolume = 0;

    WAVEMD_HOST_DEVICE double energy(double volume) const { return energyTimesVolume / volume; }
    /// Each diagonal element, as GROMACS has it: -E / V with V in nm^3, where the derivative by the strain gives -E
    /// / 2. The pressures differ by about 370 (Q / V)^2 bar at a cut-off of 1 nm.
    WAVEMD_HOST_DEVICE double virial(double volume) const { return -energy(volume) / volume; }
};

Background backgroundOf(const System& system);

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
