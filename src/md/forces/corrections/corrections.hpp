#pragma once

#include <memory>

#include "md/atoms/atoms.hpp"

namespace wavemd::md {

/// What the pairs and the mesh leave out: the dispersion correction, the background of a net charge, and the term
/// of the dipole (slab or surface).
class Corrections {
public:
    Corrections(gpu::Stream& stream, const System& system, const Atoms& atoms);
    Corrections(const Corrections&) = delete;
    Corrections& operator=(const Corrections&) = delete;
    ~Corrections();

    /// With `totals`, adds energies and the virial too. It launches nothing if the system has no such term.
    void addForces(gpu::Stream& stream, bool totals);

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace wavemd::md
