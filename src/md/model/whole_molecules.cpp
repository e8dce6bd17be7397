#include "md/model/whole_molecules.hpp"

#include <numeric>
#include <vector>

#include "md/model/box.hpp"

namespace wavemd::md {
namespace {

/// Joins atoms into rigid fragments, and keeps the shift that puts each atom next to the rest of its fragment.
class Fragments {
public:
    Fragments(const Box<double>& box, std::span<const Float3> x)
        : box_(box), x_(x), parents_(x.size()), shifts_(x.size()) {
        std::iota(parents_.begin(), parents_.end(), 0);
    }

    /// Joins the fragments of two atoms that are near each other. The one with the lower root stays in place.
    void join(int a, int b) {
        const int rootA = root(a);
        const int rootB = root(b);
        if (rootA == rootB) return;
        const Double3 apart = x_[b].as<double>() - x_[a].as<double>();
        const Double3 shiftB = box_.nearestImage(apart) - apart + shifts_[a] - shifts_[b];
        const int moved = std::max(rootA, rootB);
        parents_[moved] = std::min(rootA, rootB);
        shifts_[moved] = moved == rootB ? shiftB : -shiftB;
    }

    Double3 shiftOf(int atom) {
        root(atom);
        return shifts_[atom];
    }

private:
    /// Also hangs the atom and its ancestors directly under the root.
    int root(int atom) {
        int top = atom;
        Double3 total;
        for (; parents_[top] != top; top = parents_[top]) total += shifts_[top];
        while (atom != top) {
            const int parent = parents_[atom];
            const Double3 own = shifts_[atom];
            parents_[atom] = top;
            shifts_[atom] = total;
            total -= own;
            atom = parent;
        }
        return top;
    }

    Box<double> box_;
    std::span<const Float3> x_;
    std::vector<int> parents_;
    std::vector<Double3> shifts_;  // from the parent's
};

/// For each atom, the first atom of its molecule.
std::vector<int> moleculeStarts(const Topology& topology) {
    std::vector<int> starts(topology.atomCount());
    for (const MoleculeBlock& block : topology.moleculeBlocks) {
        for (int i = 0; i < block.molecules * block.atomsPerMolecule; ++i) {
            starts[block.firstAtom + i] = block.firstAtom + i - i % block.atomsPerMolecule;
        }
    }
    return starts;
}

/// Chemical bonds come first, since other interactions may span more than half of the box.
std::vector<InteractionKind> joiningOrder() {
    using enum InteractionKind;
    std::vector kinds{constraint, settle, bond, gromosBond, morseBond, connection};
    for (int kind = static_cast<int>(site1); kind < interactionKindCount; ++kind)
        kinds.push_back(static_cast<InteractionKind>(kind));
    kinds.insert(kinds.end(), {angle, gromosAngle, restrictedAngle, ureyBradley, properDihedral, ryckaertBellemans,
                               improperDihedral, periodicImproper, pair, harmonicPotential, restraintBond});
    return kinds;
}

}  // namespace

void makeMoleculesWhole(const Topology& topology, const Tensor& box, int periodicAxes, std::span<Float3> x) {
    if (topology.periodicMolecules) return;
    const std::vector<int> molecules = moleculeStarts(topology);
    Fragments fragments(Box<double>::from(box, periodicAxes), x);
    for (const InteractionKind kind : joiningOrder()) {
        const InteractionList& list = topology.interactions[kind];
        for (std::size_t i = 0; i < list.size(); ++i) {
            const std::span<const int> atoms = list.atoms(i);
            for (std::size_t k = 1; k < atoms.size(); ++k) {
                if (molecules[atoms[k - 1]] == molecules[atoms[k]]) fragments.join(atoms[k - 1], atoms[k]);
            }
        }
    }
    for (int atom = 0; atom < std::ssize(x); ++atom)
        x[atom] = (x[atom].as<double>() + fragments.shiftOf(atom)).as<float>();
}

}  // namespace wavemd::md
