#pragma once

#include <array>
#include <cmath>

#include "md/model/energy_terms.hpp"
#include "md/model/interactions.hpp"
#include "md/model/units.hpp"

namespace wavemd::md {

/// A kind of interaction that plainTerm() computes, and where its energy goes.
struct PlainKind {
    InteractionKind kind;
    EnergyTerm term;
};

inline constexpr std::array<PlainKind, 19> plainKinds{{
    {InteractionKind::bond, EnergyTerm::bond},
    {InteractionKind::gromosBond, EnergyTerm::g96Bond},
    {InteractionKind::morseBond, EnergyTerm::morse},
    {InteractionKind::harmonicPotential, EnergyTerm::harmonicPotential},
    {InteractionKind::restraintBond, EnergyTerm::restraintBond},
    {InteractionKind::angle, EnergyTerm::angle},
    {InteractionKind::gromosAngle, EnergyTerm::g96Angle},
    {InteractionKind::restrictedAngle, EnergyTerm::restrictedAngle},
    {InteractionKind::ureyBradley, EnergyTerm::ureyBradley},
    {InteractionKind::properDihedral, EnergyTerm::properDihedral},
    {InteractionKind::ryckaertBellemans, EnergyTerm::ryckaertBellemans},
    {InteractionKind::restrictedTorsion, EnergyTerm::restrictedDihedral},
    {InteractionKind::bendingTorsion, EnergyTerm::bendingTorsion},
    {InteractionKind::fourierDihedral, EnergyTerm::fourierDihedral},
    {InteractionKind::improperDihedral, EnergyTerm::improperDihedral},
    {InteractionKind::periodicImproper, EnergyTerm::periodicImproperDihedral},
    {InteractionKind::angleRestraint, EnergyTerm::angleRestraint},
    {InteractionKind::angleRestraintZ, EnergyTerm::angleRestraintZ},
    {InteractionKind::dihedralRestraint, EnergyTerm::dihedralRestraint},
}};

/// The parameters as the formulas take them: angles in radians, or as a cosine for the restricted kinds.
inline InteractionParameters formulaParameters(InteractionKind kind, InteractionParameters p) {
    switch (kind) {
        case InteractionKind::angle: return {p[0] * radiansPerDegree, p[1]};
        case InteractionKind::restrictedAngle:
        case InteractionKind::restrictedTorsion: return {std::cos(p[0] * radiansPerDegree), p[1]};
        case InteractionKind::dihedralRestraint: return {p[0] * radiansPerDegree, p[1] * radiansPerDegree, p[2]};
        case InteractionKind::ureyBradley:
        case InteractionKind::properDihedral:
        case InteractionKind::improperDihedral:
        case InteractionKind::periodicImproper:
        case InteractionKind::angleRestraint:
        case InteractionKind::angleRestraintZ: p[0] *= radiansPerDegree; return p;
        default: return p;
    }
}

}  // namespace wavemd::md
