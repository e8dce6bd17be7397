#include "md/model/whole_molecules.hpp"

#include <algorithm>
#include <numeric>

#include "md/model/box.hpp"
#include "md/model/interaction_table.hpp"
#include "md/model/perturbation.hpp"

namespace wavemd::md {
namespace {

/// Tells whether two atoms are joined already.
class Fragments {
public:
    explicit Fragments(int atoms) : leaders_(atoms) { std::iota(leaders_.begin(), leaders_.end(), 0); }

    /// False if they were in one fragment before.
    bool join(int a, int b) {
        const int first = leaderOf(a);
        const int second = leaderOf(b);
        leaders_[std::max(first, second)] = std::min(first, second);
        return first != second;
    }

private:
    int leaderOf(int atom) {
        while (leaders_[atom] != atom) atom = leaders_[atom] = leaders_[leaders_[atom]];
        return atom;
    }

    std::vector<int> leaders_;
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

/// Links that close no ring, each in both directions. Chemical bonds are preferred, since other interactions may span
/// more than half of the box.
std::vector<Branch> spanningLinks(const Topology& topology) {
    const std::vector<int> molecules = moleculeStarts(topology);
    auto rows = interactionTable;
    std::ranges::stable_sort(rows, {}, &InteractionRow::family);
    Fragments fragments(topology.atomCount());
    std::vector<Branch> links;
    for (const InteractionRow& row : rows) {
        const InteractionList& list = topology.interactions[row.kind];
        for (std::size_t i = 0; row.family != Family::restraint && i < list.size(); ++i) {
            const std::span<const int> atoms = list.atoms(i);
            for (std::size_t k = 1; k < atoms.size(); ++k) {
                const int a = atoms[row.kind == InteractionKind::settle ? 0 : k - 1];
                const int b = atoms[k];
                if (molecules[a] == molecules[b] && fragments.join(a, b)) links.insert(links.end(), {{a, b}, {b, a}});
            }
        }
    }
    return links;
}

}  // namespace

std::vector<Branch> moleculeTrees(const Topology& topology) {
    const std::vector<Branch> links = spanningLinks(topology);
    std::vector<int> starts(topology.atomCount() + 1);
    for (const Branch& link : links) ++starts[link.parent];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<int> neighbours(links.size());
    for (const Branch& link : links) neighbours[--starts[link.parent]] = link.atom;

    std::vector<bool> seen(topology.atomCount());
    std::vector<Branch> branches;
    for (int root = 0; root < topology.atomCount(); ++root) {
        if (seen[root]) continue;
        branches.push_back({root, -1});
        for (std::size_t next = branches.size() - 1; next < branches.size(); ++next) {
            const auto [atom, parent] = branches[next];
            seen[atom] = true;
            for (int at = starts[atom]; at < starts[atom + 1]; ++at) {
                if (neighbours[at] != parent) branches.push_back({neighbours[at], atom});
            }
        }
    }
    return branches;
}

void makeMoleculesWhole(const Topology& topology, const Tensor& box, int periodicAxes, std::span<Float3> x) {
    if (topology.periodicMolecules) return;
    const auto cell = Box<double>::from(box, periodicAxes);
    std::vector<Double3> shifts(x.size());
    for (const auto [atom, parent] : moleculeTrees(topology)) {
        if (parent < 0) continue;
        const Double3 apart = x[atom].as<double>() - x[parent].as<double>();
        shifts[atom] = cell.nearestImage(apart) - apart + shifts[parent];
    }
    for (std::size_t atom = 0; atom < x.size(); ++atom) x[atom] = (x[atom].as<double>() + shifts[atom]).as<float>();
}

Double3 dipoleOfWholeMolecules(const Topology& topology, const Tensor& box, int periodicAxes, std::vector<Float3> x,
                               const Lambdas& lambdas) {
    const std::vector<float> charges = chargesAt(topology, lambdas);
    makeMoleculesWhole(topology, box, periodicAxes, x);
    Double3 dipole;
    for (std::size_t atom = 0; atom < x.size(); ++atom) dipole += x[atom].as<double>() * charges[atom];
    return dipole;
}

}  // namespace wavemd::md
