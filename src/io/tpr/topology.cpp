#include <algorithm>
#include <array>
#include <limits>

#include "io/tpr/parameter_table.hpp"

namespace wavemd::io::tpr {
namespace {

using namespace md;

/// A small file can describe many copies of a molecule. Beyond the file's own size, they may have this many entries of
/// interactions and exclusions for each atom. A protein has about 60.
constexpr std::size_t mostEntriesPerAtom = 2000;

struct MoleculeAtom {
    Ends<float> mass{}, charge{};
    Ends<int> ljType{};
    ParticleKind kind{};
    int residue = 0;
    AtomLabel label;
};

struct MoleculeType {
    int name = 0;
    std::vector<MoleculeAtom> atoms;
    int residueCount = 0;
    int highestResidueNumber = 0;
    InteractionLists interactions;
    Exclusions exclusions;
};

struct StoredBlock {
    const MoleculeType* type = nullptr;
    int molecules = 0;
    Ends<std::vector<Double3>> references;  // of position restraints, for all of the block's atoms
};

InteractionKind kindNumbered(int number) { return static_cast<InteractionKind>(number); }

int readSymbol(Source& source) { return source.in.index(source.input.system.topology.names.size(), "a name"); }

ParticleKind readParticleKind(Source& source) {
    constexpr std::array names{"atom", "nucleus", "shell", "bond", "virtual site"};
    const std::size_t number = source.in.index(names.size(), "a particle type");
    if (number == names.size() - 1) return ParticleKind::virtualSite;
    if (number != 0) source.refuse(std::string(names[number]) + " particles");
    return ParticleKind::atom;
}

MoleculeAtom readMoleculeAtom(Source& source, int residueCount) {
    XdrReader& in = source.in;
    MoleculeAtom atom;
    for (const int end : {0, 1}) {
        atom.mass.at(end) = static_cast<float>(in.real());
        atom.charge.at(end) = static_cast<float>(in.real());
    }
    in.require(std::isfinite(atom.mass[0]) && atom.mass[0] >= 0 && std::isfinite(atom.charge[0]), "a mass or charge");
    for (int& type : atom.ljType) type = in.unsignedShort();
    in.require(atom.ljType[0] < source.input.system.topology.ljTypeCount, "an atom type");
    atom.kind = readParticleKind(source);
    atom.residue = in.index(residueCount, "an atom's residue");
    atom.label.atomicNumber = static_cast<std::uint8_t>(std::clamp(in.integer(), 0, 255));
    return atom;
}

void readMoleculeAtoms(Source& source, MoleculeType& type) {
    constexpr std::size_t smallestAtom = 44;
    constexpr std::size_t smallestResidue = 9;
    XdrReader& in = source.in;
    type.atoms.resize(in.count(smallestAtom));
    type.residueCount = in.count(smallestResidue);
    for (MoleculeAtom& atom : type.atoms) atom = readMoleculeAtom(source, type.residueCount);
    for (MoleculeAtom& atom : type.atoms) atom.label.name = readSymbol(source);
    in.skipIntegers(2 * std::ssize(type.atoms));  // the names of the atom types

    std::vector<AtomLabel> residues(type.residueCount);
    for (AtomLabel& residue : residues) {
        residue.residueName = readSymbol(source);
        residue.residueNumber = in.integer();
        residue.insertionCode = static_cast<char>(in.byte());
        type.highestResidueNumber = std::max(type.highestResidueNumber, residue.residueNumber);
    }
    for (MoleculeAtom& atom : type.atoms) {
        atom.label.residueName = residues[atom.residue].residueName;
        atom.label.residueNumber = residues[atom.residue].residueNumber;
        atom.label.insertionCode = residues[atom.residue].insertionCode;
    }
}

/// The file lists each atom among its own exclusions.
Exclusions readExclusions(XdrReader& in, int atomCount) {
    in.require(in.integer() == atomCount, "the number of exclusion lists");
    const int total = in.count(sizeof(int));
    const std::vector<int> starts = in.integers(std::int64_t{atomCount} + 1);
    in.require(starts.front() == 0 && starts.back() == total && std::ranges::is_sorted(starts), "an exclusion list");
    std::vector<std::pair<int, int>> pairs;
    for (int atom = 0; atom < atomCount; ++atom) {
        for (int i = starts[atom]; i < starts[atom + 1]; ++i) {
            const int partner = in.index(atomCount, "an excluded atom");
            if (partner != atom) pairs.insert(pairs.end(), {{atom, partner}, {partner, atom}});
        }
    }
    std::ranges::sort(pairs);
    pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());

    Exclusions exclusions{std::vector<int>(starts.size())};
    for (const auto& [atom, partner] : pairs) {
        exclusions.partners.push_back(partner);
        ++exclusions.starts[atom + 1];
    }
    for (int atom = 0; atom < atomCount; ++atom) exclusions.starts[atom + 1] += exclusions.starts[atom];
    return exclusions;
}

MoleculeType readMoleculeType(Source& source, ParameterTable& parameters) {
    MoleculeType type{readSymbol(source)};
    readMoleculeAtoms(source, type);
    const int atomCount = static_cast<int>(type.atoms.size());
    type.interactions = parameters.readInteractions(atomCount);
    source.in.skipIntegers(std::int64_t{source.in.count(sizeof(int))} + 1);  // charge groups
    type.exclusions = readExclusions(source.in, atomCount);
    return type;
}

StoredBlock readStoredBlock(XdrReader& in, const std::vector<MoleculeType>& types) {
    StoredBlock block{&types[in.index(types.size(), "a molecule type")], in.count(1)};
    in.require(block.molecules == 0 || !block.type->atoms.empty(), "a molecule's number of atoms");
    in.skipIntegers(1);
    for (std::vector<Double3>& references : block.references) {
        references.resize(in.count(3 * in.realSize()));
        for (Double3& reference : references) reference = in.vector();
    }
    for (const Double3& reference : block.references[0])
        in.require(std::isfinite(norm2(reference)), "a restraint's reference position");
    if (block.references[1].size() != block.references[0].size()) block.references[1] = block.references[0];

    const InteractionLists& lists = block.type->interactions;
    if (!lists[InteractionKind::positionRestraint].empty() || !lists[InteractionKind::flatBottomRestraint].empty()) {
        in.require(block.references[0].size() == block.molecules * block.type->atoms.size(),
                   "the number of reference positions");
    }
    return block;
}

/// Checks the size of the flat topology, and makes room for it.
void reserveTopology(const XdrReader& in, std::size_t fileSize, const std::vector<StoredBlock>& blocks, int atomCount,
                     Topology& topology) {
    const std::size_t limit =
        std::min<std::size_t>(fileSize + mostEntriesPerAtom * atomCount, std::numeric_limits<int>::max());
    std::size_t atoms = 0;
    std::size_t exclusions = 0;
    std::size_t total = 0;
    std::array<std::size_t, interactionKindCount> entries{};
    for (const StoredBlock& block : blocks) {
        atoms += block.molecules * block.type->atoms.size();
        in.require(atoms <= static_cast<std::size_t>(atomCount), "the number of molecules");
        exclusions += block.molecules * block.type->exclusions.partners.size();
        for (int kind = 0; kind < interactionKindCount; ++kind) {
            const std::size_t added = block.molecules * block.type->interactions[kindNumbered(kind)].entries.size();
            entries[kind] += added;
            total += added;
        }
        if (total + exclusions > limit)
            in.fail("its interactions and exclusions have more than the limit of " + std::to_string(limit) +
                    " entries");
    }
    in.require(atoms == static_cast<std::size_t>(atomCount), "the number of molecules");
    topology.labels.reserve(atoms);
    topology.exclusions.partners.reserve(exclusions);
    for (int kind = 0; kind < interactionKindCount; ++kind)
        topology.interactions[kindNumbered(kind)].entries.reserve(entries[kind]);
}

/// Appends `from` for the molecule of a block that starts `offset` atoms into it, at `firstAtom`.
void appendInteractions(const InteractionList& from, const StoredBlock& block, int offset, int firstAtom,
                        InteractionKind kind, InteractionList& to) {
    for (std::size_t i = 0; i < from.size(); ++i) {
        if (from.parameters.empty()) {
            to.entries.push_back(from.parameterIndex(i));
        } else {
            to.entries.push_back(static_cast<int>(to.parameters.size()));
            Ends<InteractionParameters>& ends = to.ends.emplace_back(from.endsOf(i));
            for (const int end : {0, 1}) {
                const auto& references = block.references.at(kind == InteractionKind::positionRestraint ? end : 0);
                for (int axis = 0; axis < 3; ++axis) ends.at(end)[axis] = references[offset + from.atoms(i)[0]][axis];
            }
            to.parameters.push_back(ends[0]);
        }
        for (const int atom : from.atoms(i)) to.entries.push_back(firstAtom + atom);
    }
}

/// If `firstResidue` is given, the molecule's residues are numbered from it.
void appendAtoms(const MoleculeType& type, std::optional<std::int64_t> firstResidue, Topology& topology) {
    const int firstAtom = topology.atomCount();
    for (int i = 0; i < std::ssize(type.atoms); ++i) {
        const MoleculeAtom& atom = type.atoms[i];
        topology.masses.push_back(atom.mass[0]);
        topology.charges.push_back(atom.charge[0]);
        topology.ljTypes.push_back(atom.ljType[0]);
        if (atom.mass[0] != atom.mass[1] || atom.charge[0] != atom.charge[1] || atom.ljType[0] != atom.ljType[1])
            topology.perturbedAtoms.push_back({firstAtom + i, atom.mass, atom.charge, atom.ljType});
        topology.particleKinds.push_back(atom.kind);
        topology.labels.push_back(atom.label);
        if (firstResidue) topology.labels.back().residueNumber = static_cast<int>(*firstResidue + atom.residue);
        for (const int partner : type.exclusions.of(i)) topology.exclusions.partners.push_back(firstAtom + partner);
        topology.exclusions.starts.push_back(static_cast<int>(topology.exclusions.partners.size()));
    }
}

void appendBlockInteractions(const StoredBlock& block, const MoleculeBlock& place, Topology& topology) {
    for (int kind = 0; kind < interactionKindCount; ++kind) {
        const InteractionList& list = block.type->interactions[kindNumbered(kind)];
        for (int molecule = 0; molecule < place.molecules && !list.empty(); ++molecule) {
            const int offset = molecule * place.atomsPerMolecule;
            appendInteractions(list, block, offset, place.firstAtom + offset, kindNumbered(kind),
                               topology.interactions[kindNumbered(kind)]);
        }
    }
}

/// As in GROMACS, molecules of one residue are numbered on from the highest residue number of the larger ones.
void expandBlocks(const std::vector<MoleculeType>& types, const std::vector<StoredBlock>& blocks, Topology& topology) {
    const int renumberedSize = blocks.size() == 1 && blocks[0].molecules == 1 ? 0 : 1;
    std::int64_t lastResidue = 0;
    for (const MoleculeType& type : types) {
        if (type.residueCount > renumberedSize)
            lastResidue = std::max<std::int64_t>(lastResidue, type.highestResidueNumber);
    }
    topology.exclusions.starts = {0};
    for (const StoredBlock& block : blocks) {
        if (block.molecules == 0) continue;
        const MoleculeType& type = *block.type;
        topology.moleculeBlocks.push_back(
            {topology.names[type.name], topology.atomCount(), static_cast<int>(type.atoms.size()), block.molecules});
        for (int molecule = 0; molecule < block.molecules; ++molecule) {
            appendAtoms(type, type.residueCount <= renumberedSize ? std::optional(++lastResidue) : std::nullopt,
                        topology);
        }
        appendBlockInteractions(block, topology.moleculeBlocks.back(), topology);
    }
}

void readMolecules(Source& source, ParameterTable& parameters, int atomCount) {
    constexpr std::size_t smallestType = 380;  // its empty interaction lists
    constexpr std::size_t smallestBlock = 20;
    XdrReader& in = source.in;
    const std::size_t fileSize = in.remaining();
    std::vector<MoleculeType> types(in.count(smallestType));
    for (MoleculeType& type : types) type = readMoleculeType(source, parameters);
    std::vector<StoredBlock> blocks(in.count(smallestBlock));
    for (StoredBlock& block : blocks) block = readStoredBlock(in, types);
    in.require(in.integer() == atomCount, "the number of atoms");
    reserveTopology(in, fileSize, blocks, atomCount, source.input.system.topology);
    expandBlocks(types, blocks, source.input.system.topology);
}

void readIntermolecularInteractions(Source& source, ParameterTable& parameters, Topology& topology) {
    const InteractionLists lists = parameters.readInteractions(topology.atomCount());
    for (int number = 0; number < interactionKindCount; ++number) {
        const InteractionKind kind = kindNumbered(number);
        source.in.require(!isPositionRestraint(kind) || lists[kind].empty(), "an interaction between molecules");
        std::vector<int>& entries = topology.interactions[kind].entries;
        entries.insert(entries.end(), lists[kind].entries.begin(), lists[kind].entries.end());
    }
}

void readCmaps(XdrReader& in, std::vector<CmapGrid>& cmaps) {
    constexpr int largestGrid = 3600;
    const int count = in.count(1);
    const int size = in.index(largestGrid + 1, "the size of the CMAP grids");
    in.require(count == 0 || size > 1, "the size of the CMAP grids");
    for (int i = 0; i < count; ++i) cmaps.push_back({size, in.reals(std::int64_t{4} * size * size)});
}

void readAtomGroups(Source& source, Topology& topology) {
    XdrReader& in = source.in;
    AtomGroups unused;
    const std::array groupings{&topology.temperatureGroups,
                               &topology.energyGroups,
                               &topology.accelerationGroups,
                               &topology.freezeGroups,
                               &unused,
                               &unused,
                               &topology.motionRemovalGroups,
                               &topology.compressedOutputGroups,
                               &topology.orientationFitGroups,
                               &unused};
    constexpr int mostGroups = 256;
    std::array<std::vector<int>, groupings.size()> nameIndices;
    for (std::vector<int>& indices : nameIndices)
        indices = in.integers(in.index(mostGroups + 1, "the number of groups"));
    std::vector<int> symbols(in.count(sizeof(int)));
    for (int& symbol : symbols) symbol = readSymbol(source);

    for (std::size_t i = 0; i < groupings.size(); ++i) {
        AtomGroups& groups = *groupings[i];
        if (!nameIndices[i].empty()) groups.names.clear();
        for (const int index : nameIndices[i]) {
            in.require(index >= 0 && index < std::ssize(symbols), "the name of a group");
            groups.names.push_back(topology.names[symbols[index]]);
        }
        groups.numbers.resize(in.count(in.byteSize()));
        in.require(groups.numbers.empty() || std::ssize(groups.numbers) == topology.atomCount(),
                   "the size of a group list");
        for (std::uint8_t& number : groups.numbers) number = in.byte();
    }
}

}  // namespace

void readTopology(Source& source, int atomCount) {
    constexpr std::size_t longestName = 4096;
    XdrReader& in = source.in;
    Topology& topology = source.input.system.topology;
    topology.names.resize(in.count(8));
    for (std::string& name : topology.names) name = in.string().substr(0, longestName);
    topology.title = topology.names[readSymbol(source)];

    ParameterTable parameters(source);
    readMolecules(source, parameters, atomCount);
    if (in.boolean()) readIntermolecularInteractions(source, parameters, topology);
    if (!source.has(Version::atomTypesRemoved)) {
        const std::size_t solventValues = source.has(Version::implicitSolventRemoved) ? 0 : 5;
        in.skip(in.integer(), sizeof(int) + solventValues * in.realSize());
    }
    readCmaps(in, topology.cmaps);
    readAtomGroups(source, topology);
    if (source.has(Version::exclusionGroup)) {
        const std::int64_t excluded = in.integer64();
        if (excluded != 0) source.refuse("a group of atoms with no interactions between molecules (QM/MM)");
        in.skipIntegers(excluded);
    }
}

}  // namespace wavemd::io::tpr
