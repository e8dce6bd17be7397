#pragma once

#include "md/atoms/atoms.hpp"
#include "md/forces/corrections/dispersion.hpp"
#include "md/forces/corrections/ewald_terms.hpp"

namespace wavemd::md {

/// One item.
struct AddVolumeTerms {
    AtomsView atoms;
    DispersionTail dispersion;
    Background background;
};

/// A share of the dipole: `charge` times the vector from the parent to the atom, or the atom's position if the parent
/// is -1. With the charge of the whole branch, the shares add up to the dipole of whole molecules.
struct DipoleShare {
    int atom, parent;
    double charge;
};

inline constexpr int chargeMomentCount = 4;

struct SumChargeMoments {
    AtomsView atoms;
    gpu::DeviceSpan<const DipoleShare> shares;
    gpu::DeviceSpan<gpu::Sum> moments;  // as in ChargeMoments
};

/// One item for each slot.
struct AddDipoleForces {
    AtomsView atoms;
    DipoleTerm term;
    gpu::DeviceSpan<const gpu::Sum> moments;
    bool totals;
};

}  // namespace wavemd::md
