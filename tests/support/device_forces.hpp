#pragma once

#include <gtest/gtest.h>

#include "md/atoms/atoms.hpp"
#include "md/model/system.hpp"
#include "verify/read_forces.hpp"

namespace wavemd::test {

using verify::readForces;

/// Gives the atoms other slots, with unused ones between them, as a search does.
void scrambleSlots(gpu::Stream& stream, const md::Atoms& atoms);

/// Puts each atom into the box on its own, which breaks molecules.
void wrapAtoms(md::System& system);

/// The reference at the start of a system.
md::ForceResult referenceForces(const md::System& system, const md::ForceParts& parts = md::ForceParts::all());

struct ForceBounds {
    double force, energy, virial;
};

/// Compares each force, each energy (those of group pairs too) and the virial.
testing::AssertionResult within(const md::ForceResult& got, const md::ForceResult& expected, const ForceBounds& bounds);

struct TermRun {
    bool totals = true;
    md::Summation summation = md::Summation::floatAtomics;
};

/// What one of the force field's terms adds, such as BondedForces, in scrambled slots.
template <class Term>
md::ForceResult forcesOfTerm(gpu::Stream& stream, const md::System& system, const TermRun& run = {}) {
    const md::Atoms atoms(stream, system, run.summation);
    Term term(stream, system, atoms);
    scrambleSlots(stream, atoms);
    if constexpr (requires { term.onNewSlots(stream); }) term.onNewSlots(stream);
    term.addForces(stream, run.totals);
    return readForces(stream, atoms);
}

}  // namespace wavemd::test
