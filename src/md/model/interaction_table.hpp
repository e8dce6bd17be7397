#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "md/model/energy_terms.hpp"
#include "md/model/interactions.hpp"

namespace wavemd::md {

/// What a kind does in a molecule. The earlier families hold their atoms closer together.
enum class Family : std::uint8_t { constraint, bond, site, angular, pair, spring, restraint };

/// How plainTerm() wants the stored parameters of a kind that it computes.
enum class PlainForm : std::uint8_t { asStored, firstIsAngle, twoAreAngles, firstAsCosine };

/// All that the engine knows of one kind, apart from its formula.
struct InteractionRow {
    InteractionKind kind;
    int atoms;
    Family family;
    const char* energyName = nullptr;  // of its own column in an energy file
    std::optional<EnergyTerm> term;    // none: that column is always zero
    std::optional<PlainForm> plain;    // none: it has code of its own
};

/// In the order of InteractionKind, which is that of an energy file.
inline constexpr auto interactionTable = [] {
    using enum InteractionKind;
    using enum PlainForm;
    return std::to_array<InteractionRow>({
        {bond, 2, Family::bond, "Bond", EnergyTerm::bond, asStored},
        {gromosBond, 2, Family::bond, "G96Bond", EnergyTerm::g96Bond, asStored},
        {morseBond, 2, Family::bond, "Morse", EnergyTerm::morse, asStored},
        {cubicBond, 2, Family::bond, "Cubic Bonds", EnergyTerm::cubicBond},
        {connection, 2, Family::bond, "Connect Bonds"},
        {harmonicPotential, 2, Family::spring, "Harmonic Pot.", EnergyTerm::harmonicPotential, asStored},
        {feneBond, 2, Family::bond, "FENE Bonds", EnergyTerm::feneBond},
        {tabulatedBond, 2, Family::bond, "Tab. Bonds", EnergyTerm::tabulatedBond},
        {tabulatedSpring, 2, Family::spring, "Tab. Bonds NC", EnergyTerm::tabulatedSpring},
        {restraintBond, 2, Family::spring, "Restraint Pot.", EnergyTerm::restraintBond, asStored},
        {pair, 2, Family::pair},
        {pairWithCharges, 2, Family::pair},
        {nonbondedPair, 2, Family::pair},
        {angle, 3, Family::angular, "Angle", EnergyTerm::angle, firstIsAngle},
        {gromosAngle, 3, Family::angular, "G96Angle", EnergyTerm::g96Angle, asStored},
        {restrictedAngle, 3, Family::angular, "Restr. Angles", EnergyTerm::restrictedAngle, firstAsCosine},
        {linearAngle, 3, Family::angular, "Lin. Angle", EnergyTerm::linearAngle},
        {bondBond, 3, Family::angular, "Bond-Cross", EnergyTerm::bondBond},
        {bondAngle, 3, Family::angular, "BA-Cross", EnergyTerm::bondAngle},
        {ureyBradley, 3, Family::angular, "U-B", EnergyTerm::ureyBradley, firstIsAngle},
        {quarticAngle, 3, Family::angular, "Quartic Angles", EnergyTerm::quarticAngle},
        {tabulatedAngle, 3, Family::angular, "Tab. Angles", EnergyTerm::tabulatedAngle},
        {properDihedral, 4, Family::angular, "Proper Dih.", EnergyTerm::properDihedral, firstIsAngle},
        {ryckaertBellemans, 4, Family::angular, "Ryckaert-Bell.", EnergyTerm::ryckaertBellemans, asStored},
        {restrictedTorsion, 4, Family::angular, "Restr. Dih.", EnergyTerm::restrictedDihedral, firstAsCosine},
        {bendingTorsion, 4, Family::angular, "CBT Dih.", EnergyTerm::bendingTorsion, asStored},
        {fourierDihedral, 4, Family::angular, "Fourier Dih.", EnergyTerm::fourierDihedral, asStored},
        {improperDihedral, 4, Family::angular, "Improper Dih.", EnergyTerm::improperDihedral, firstIsAngle},
        {periodicImproper, 4, Family::angular, "Per. Imp. Dih.", EnergyTerm::periodicImproperDihedral, firstIsAngle},
        {tabulatedDihedral, 4, Family::angular, "Tab. Dih.", EnergyTerm::tabulatedDihedral},
        {cmap, 5, Family::angular, "CMAP Dih.", EnergyTerm::cmap},
        {positionRestraint, 1, Family::restraint, "Position Rest.", EnergyTerm::positionRestraint},
        {flatBottomRestraint, 1, Family::restraint, "Flat-b. P-R.", EnergyTerm::flatBottomRestraint},
        {distanceRestraint, 2, Family::restraint, "Dis. Rest.", EnergyTerm::distanceRestraint},
        {orientationRestraint, 2, Family::restraint, "Orient. Rest.", EnergyTerm::orientationRestraint},
        {angleRestraint, 4, Family::restraint, "Angle Rest.", EnergyTerm::angleRestraint, firstIsAngle},
        {angleRestraintZ, 2, Family::restraint, "Angle Rest. Z", EnergyTerm::angleRestraintZ, firstIsAngle},
        {dihedralRestraint, 4, Family::restraint, "Dih. Rest.", EnergyTerm::dihedralRestraint, twoAreAngles},
        {constraint, 2, Family::constraint},
        {settle, 3, Family::constraint},
        {site1, 2, Family::site},
        {site2, 3, Family::site},
        {site2Fd, 3, Family::site},
        {site3, 4, Family::site},
        {site3Fd, 4, Family::site},
        {site3Fad, 4, Family::site},
        {site3Out, 4, Family::site},
        {site4Fd, 5, Family::site},
        {site4Fdn, 5, Family::site},
        {siteN, 2, Family::site},
    });
}();

static_assert(
    [] {
        int next = 0;
        for (const InteractionRow& row : interactionTable) {
            if (static_cast<int>(row.kind) != next++) return false;
        }
        return next == interactionKindCount;
    }(),
    "interactionTable needs one row for each InteractionKind, in the same order");

constexpr bool isTabulated(InteractionKind kind) {
    using enum InteractionKind;
    return kind == tabulatedBond || kind == tabulatedSpring || kind == tabulatedAngle || kind == tabulatedDihedral;
}

/// The kinds of polymer and coarse-grained models, which have a kernel of their own.
constexpr bool isPolymerKind(const InteractionRow& row) {
    return row.term && *row.term >= EnergyTerm::cubicBond && *row.term <= EnergyTerm::tabulatedDihedral;
}

constexpr const InteractionRow& rowOf(InteractionKind kind) { return interactionTable[static_cast<std::size_t>(kind)]; }

}  // namespace wavemd::md
