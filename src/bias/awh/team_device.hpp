#pragma once

#include "bias/awh/kernels.hpp"
#include "bias/awh/sampling.hpp"
#include "md/atoms/atoms_device.hpp"

namespace wavemd::awh {

/// One of `count` threads, which `barrier()` keeps in step.
template <class Barrier>
struct DeviceTeam {
    const ApplyBiases& a;
    int rank, count;
    Barrier barrier;

    template <class Work>
    WAVEMD_DEVICE void forEach(int first, int end, const Work& work) const {
        WAVEMD_NO_UNROLL
        for (int index = first + rank; index < end; index += count) work(index);
        barrier();
    }
    WAVEMD_DEVICE double valueOf(int coordinate) const { return a.coordinates[coordinate].observed.value; }
    WAVEMD_DEVICE void addForce(int coordinate, double force) const { a.coordinates[coordinate].force += force; }
    WAVEMD_DEVICE void addEnergy(double energy) const {
        if (a.totals) gpu::addTo(a.atoms.totals[md::TotalIndex::energy(md::EnergyTerm::pull)], energy);
    }
    WAVEMD_DEVICE void fail(int bias, int dimension, double value) const {
        md::raiseFault(a.atoms, md::FaultKind::awh, {bias, dimension}, {static_cast<float>(value)});
    }
};

template <class Barrier>
WAVEMD_DEVICE void applyBiases(const ApplyBiases& a, int rank, int count, const Barrier& barrier) {
    const DeviceTeam<Barrier> team{a, rank, count, barrier};
    WAVEMD_NO_UNROLL
    for (int bias = 0; bias < static_cast<int>(a.tables.biases.size()); ++bias)
        applyBias(a.tables, team, bias, a.atoms.step[0], a.records);
}

}  // namespace wavemd::awh
