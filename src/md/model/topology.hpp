#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "md/model/interactions.hpp"

namespace wavemd::md {

enum class ParticleKind : std::uint8_t { atom, virtualSite };

/// A division of the atoms into named groups. As in GROMACS, an atom in no listed group has the number `names.size()`
/// (this happens for motion removal, where it keeps its motion, and for compressed output, where only group 0 is
/// written). The names of the energy groups end with one for each wall.
struct AtomGroups {
    std::vector<std::string> names{"rest"};
    std::vector<std::uint8_t> numbers;  // for each atom; empty: all are in group 0

    int count() const { return static_cast<int>(names.size()); }
    int of(int atom) const { return numbers.empty() ? 0 : numbers[atom]; }
};

/// V = c12 / r^12 - c6 / r^6
struct LennardJones {
    double c6 = 0;
    double c12 = 0;
};

/// For each atom, the other atoms that it has no nonbonded interaction with, in ascending order. It is symmetric.
struct Exclusions {
    std::vector<int> starts;  // one for each atom and one more; empty: no exclusions
    std::vector<int> partners;

    std::span<const int> of(int atom) const {
        if (starts.empty()) return {};
        return {partners.data() + starts[atom], partners.data() + starts[atom + 1]};
    }
};

/// A CMAP grid. Point (i, j) is at phi = -180 + 360 i / size and psi = -180 + 360 j / size degrees.
struct CmapGrid {
    int size = 0;
    std::vector<double> values;  // at 4 (i size + j): V, dV/dphi, dV/dpsi and d2V/dphi dpsi, per degree
};

/// A user's potential at evenly spaced points: distances from 0, angles from 0 to pi, or dihedrals from -pi to pi.
struct BondedTable {
    int atoms = 0;  // of the interactions that it serves
    int number = 0;
    double spacing = 0;  // nm or rad
    std::vector<double> values, slopes;
};

/// Consecutive copies of one molecule. Blocks cover all atoms, in order.
struct MoleculeBlock {
    std::string name;
    int firstAtom = 0;
    int atomsPerMolecule = 0;
    int molecules = 0;
};

/// What structure files say of an atom. Names are indices into Topology::names.
struct AtomLabel {
    int name = 0;
    int residueName = 0;
    int residueNumber = 0;
    std::uint8_t atomicNumber = 0;  // 0: none
    char insertionCode = ' ';
};

/// An atom that differs between the states A and B. As in GROMACS, a change of mass is enough to soften its pairs.
struct PerturbedAtom {
    int atom = 0;
    Ends<float> mass{}, charge{};
    Ends<int> ljType{};
};

/// The system's particles and interactions, flat over all atoms. With free energy, `perturbedAtoms` and the lists'
/// `ends` define the two states, and the plain values stand in for both: see setStandIn().
struct Topology {
    std::string title;

    std::vector<float> masses;
    std::vector<float> charges;
    std::vector<int> ljTypes;
    std::vector<ParticleKind> particleKinds;
    std::vector<PerturbedAtom> perturbedAtoms;  // in ascending order

    int ljTypeCount = 0;
    std::vector<LennardJones> ljTable;  // at i ljTypeCount + j
    double pairChargeScale = 1;         // fudgeQQ
    Exclusions exclusions;
    InteractionLists interactions;  // those between molecules too
    std::vector<CmapGrid> cmaps;
    std::vector<BondedTable> tables;

    AtomGroups temperatureGroups;
    AtomGroups energyGroups;
    AtomGroups motionRemovalGroups;
    AtomGroups freezeGroups;
    AtomGroups compressedOutputGroups;
    AtomGroups accelerationGroups;
    AtomGroups orientationFitGroups;  // group 0 is fitted

    std::vector<MoleculeBlock> moleculeBlocks;
    bool periodicMolecules = false;  // a molecule may be bonded to its own image

    std::vector<std::string> names;
    std::vector<AtomLabel> labels;

    int atomCount() const { return static_cast<int>(masses.size()); }
    const LennardJones& lj(int typeI, int typeJ) const { return ljTable[typeI * ljTypeCount + typeJ]; }
};

}  // namespace wavemd::md
