#pragma once

#include "gpu/kernel.hpp"
#include "md/atoms/atoms.hpp"

namespace wavemd::md {

/// Adds a force that is too large for fixed point, and says whether it was. Only a minimiser survives such a clash. Up
/// to two of them on an atom still add in any order.
WAVEMD_DEVICE bool addIfClash(const ForceSums& forces, int slot, const Float3& force) {
    constexpr float mostSteps = 0x1p59F;
    if ((std::abs(force.x) + std::abs(force.y) + std::abs(force.z)) * forces.stepsPerForce < mostSteps) return false;
    gpu::atomicAdd(forces.clashes[slot], force);
    return true;
}

WAVEMD_DEVICE void addInSteps(const ForceSums& forces, std::int64_t& sum, float force) {
    gpu::atomicAdd(sum, std::llrint(force * forces.stepsPerForce));
}

WAVEMD_DEVICE void addFixedForce(const ForceSums& forces, int slot, const Float3& force) {
    if (addIfClash(forces, slot, force)) return;
    Vec4<std::int64_t>& sum = forces.fixed[slot];
    addInSteps(forces, sum.x, force.x);
    addInSteps(forces, sum.y, force.y);
    addInSteps(forces, sum.z, force.z);
}

WAVEMD_DEVICE void addForce(const ForceSums& forces, int slot, const Float3& force) {
    if (forces.fixed.empty()) {
        gpu::atomicAdd(forces.floats[slot], force);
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
    const Float4 clashes = forces.clashes[slot];
    return clashes.xyz() + sum.xyz().as<float>() * forces.forcePerStep;
}

/// addForce() for a slot that no other thread adds to at the time.
WAVEMD_DEVICE void addOwnForce(const ForceSums& forces, int slot, const Float3& force) {
    if (forces.fixed.empty()) {
        const Float4 sum = forces.floats[slot];
        forces.floats[slot] = withW(sum.xyz() + force, 0);
    } else {
        addFixedForce(forces, slot, force);
    }
}

WAVEMD_DEVICE void clearForce(const ForceSums& forces, int slot) {
    if (forces.fixed.empty()) {
        forces.floats[slot] = {};
    } else {
        forces.fixed[slot] = {};
        forces.clashes[slot] = {};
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
