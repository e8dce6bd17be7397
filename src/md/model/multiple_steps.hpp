#pragma once

#include "md/model/interaction_table.hpp"
#include "md/model/system.hpp"

namespace wavemd::md {

/// Whether mts-level2-forces names a listed kind. The cross terms and tabulated angles are no `angle` to GROMACS.
inline bool isSlowKind(const MultipleSteps& steps, const InteractionRow& row) {
    using enum InteractionKind;
    if (row.family == Family::pair) return steps.slows(SlowForce::pair);
    if (row.family != Family::angular || row.kind == bondBond || row.kind == bondAngle || row.kind == tabulatedAngle)
        return false;
    return steps.slows(row.atoms == 3 ? SlowForce::angle : SlowForce::dihedral);
}

inline bool slowsListedKinds(const MultipleSteps& steps) {
    return steps.slows(SlowForce::pair) || steps.slows(SlowForce::dihedral) || steps.slows(SlowForce::angle);
}

/// The system with only its slow listed interactions, or with only the others. These keep the exclusions.
inline System withListedLevel(System system, bool slow) {
    for (const InteractionRow& row : interactionTable) {
        if (isSlowKind(system.settings.multipleSteps, row) != slow) system.topology.interactions[row.kind].entries = {};
    }
    if (slow) system.topology.exclusions = {};
    return system;
}

}  // namespace wavemd::md
