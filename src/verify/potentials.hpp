#pragma once

#include "md/model/variants.hpp"
#include "verify/inputs.hpp"

// Forms of the pair potential.
namespace wavemd::verify {

inline Change switchedBy(md::Modifier modifier, double share) {
    return [=](md::System& system) {
        system.settings.vdw.modifier = modifier;
        system.settings.vdw.switchRadius = share * system.settings.vdw.cutOff;
    };
}

inline Change forceSwitch() { return switchedBy(md::Modifier::forceSwitch, 0.7); }
inline Change potentialSwitch() { return switchedBy(md::Modifier::potentialSwitch, 0.4); }

inline void reactionField(md::System& system) { system.settings.coulomb.kind = md::CoulombKind::reactionField; }
inline void ljMesh(md::System& system) { system.settings.vdw.kind = md::VdwKind::pme; }
inline void shorterLj(md::System& system) { system.settings.vdw.cutOff *= 0.8; }
inline void energyGroups(md::System& system) { md::addEnergyGroups(system, 3); }

}  // namespace wavemd::verify
