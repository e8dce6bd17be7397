#pragma once

#include <memory>

#include "md/atoms/atoms.hpp"

namespace wavemd::md {

/// Every listed interaction with an energy: bonds, angles, dihedrals, CMAP, 1-4 pairs and restraints. It also takes
/// the mesh part out of excluded pairs that are beyond the cut-off. What lambda changes is left to PerturbedForces,
/// apart from polymer terms.
class BondedForces {
public:
    BondedForces(gpu::Stream& stream, const System& whole, const Atoms& atoms);
    BondedForces(const BondedForces&) = delete;
    BondedForces& operator=(const BondedForces&) = delete;
    ~BondedForces();

    /// Must follow each search.
    void onNewSlots(gpu::Stream& stream);
    /// With `totals`, adds energies and the virial too. It launches nothing if the system has no such term.
    void addForces(gpu::Stream& stream, bool totals);

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace wavemd::md
