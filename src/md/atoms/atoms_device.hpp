#pragma once

#include "gpu/kernel.hpp"
#include "md/atoms/atoms.hpp"

namespace wavemd::md {

// Steps of 6e-8 kJ/mol/nm, far below a float's rounding of any force that matters, and a range of 5e11.
inline constexpr float fixedForceScale = 0x1p24F;

WAVEMD_DEVICE std::int64_t toFixedForce(float force) { return std::llrint(force * fixedForceScale); }

WAVEMD_DEVICE void addFixedForce(const ForceSums& forces, int slot, const Float3& force) {
    Vec4<std::int64_t>& sum = forces.fixed[slot];
    constexpr float largest = 0x1p35F;
    if (!(std::abs(force.x) + std::abs(force.y) + std::abs(force.z) < largest)) {
        // Only a minimiser survives such a clash. Up to two such terms on an atom still add in any order.
        gpu::atomicAdd(forces.rounded[slot], force);
        return;
    }
    gpu::atomicAdd(sum.x, toFixedForce(force.x));
    gpu::atomicAdd(sum.y, toFixedForce(force.y));
    gpu::atomicAdd(sum.z, toFixedForce(force.z));
}

WAVEMD_DEVICE void addForce(const ForceSums& forces, int slot, const Float3& force) {
    if (forces.fixed.empty()) {
        gpu::atomicAdd(forces.floats[slot], force);
    } else {
        addFixedForce(forces, slot, force);
    }
}

/// For Summation::fixedPoint, at a fifth of the memory traffic. A small force is rounded to a multiple of 2^-9, which
/// is 2e-6 of a usual force between charges. Floats add such multiples exactly, and so in any order, up to 2^15.
WAVEMD_DEVICE void addRoundedForce(const ForceSums& forces, int slot, const Float3& force) {
    constexpr float largest = 512;  // more than 64 of these on one atom, all in one direction, would pass 2^15
    if (std::abs(force.x) + std::abs(force.y) + std::abs(force.z) < largest) {
        constexpr Float3 offset{0x1.8p14F, 0x1.8p14F, 0x1.8p14F};
        gpu::atomicAdd(forces.rounded[slot], (force + offset) - offset);
    } else {
        addFixedForce(forces, slot, force);
    }
}

WAVEMD_DEVICE Float3 readForce(const ForceSums& forces, int slot) {
    if (forces.fixed.empty()) {
        const Float4 force = forces.floats[slot];
        return force.xyz();
    }
    const Vec4<std::int64_t> sum = forces.fixed[slot];
    const Float4 rounded = forces.rounded[slot];
    return rounded.xyz() + sum.xyz().as<float>() * (1 / fixedForceScale);
}

WAVEMD_DEVICE void clearForce(const ForceSums& forces, int slot) {
    if (forces.fixed.empty()) {
        forces.floats[slot] = {};
    } else {
        forces.fixed[slot] = {};
        forces.rounded[slot] = {};
    }
}

WAVEMD_DEVICE Float3 takeForce(const ForceSums& forces, int slot) {
    const Float3 force = readForce(forces, slot);
    clearForce(forces, slot);
    return force;
}

WAVEMD_DEVICE Float3 positionAt(const AtomsView& atoms, int slot) {
    const Float4 xq = atoms.xq[slot];
    return xq.xyz();
}

/// Records a fault, unless there already is one.
WAVEMD_DEVICE void raiseFaultAt(const AtomsView& atoms, std::int64_t step, FaultKind kind,
                                const std::array<int, 3>& subjects, const std::array<float, 2>& values = {}) {
    if (gpu::atomicCompareExchange(atoms.fault.viewAs<int>()[0], 0, static_cast<int>(kind)) == 0) {
        Fault& fault = atoms.fault[0];
        fault.subjects = subjects;
        fault.values = values;
        fault.step = step;
    }
}

WAVEMD_DEVICE void raiseFault(const AtomsView& atoms, FaultKind kind, const std::array<int, 3>& subjects,
                              const std::array<float, 2>& values = {}) {
    raiseFaultAt(atoms, atoms.step[0], kind, subjects, values);
}

}  // namespace wavemd::md
