#include "md/model/tiling.hpp"

#include <stdexcept>

#include "md/model/whole_molecules.hpp"

namespace wavemd::md {
namespace {

template <class T>
void repeatValues(std::vector<T>& values, int copies) {
    const std::vector<T> one = values;
    for (int copy = 1; copy < copies; ++copy) values.insert(values.end(), one.begin(), one.end());
}

void appendTile(Topology& all, const Topology& unit, int firstAtom) {
    for (int kind = 0; kind < interactionKindCount; ++kind) {
        const InteractionList& list = unit.interactions[static_cast<InteractionKind>(kind)];
        std::vector<int>& entries = all.interactions[static_cast<InteractionKind>(kind)].entries;
        for (std::size_t at = 0; at < list.entries.size(); ++at) {
            entries.push_back(list.entries[at] + (at % list.stride() == 0 ? 0 : firstAtom));
        }
    }
    const int partnersBefore = static_cast<int>(all.exclusions.partners.size());
    for (std::size_t at = 1; at < unit.exclusions.starts.size(); ++at) {
        all.exclusions.starts.push_back(partnersBefore + unit.exclusions.starts[at]);
    }
    for (const int partner : unit.exclusions.partners) all.exclusions.partners.push_back(firstAtom + partner);
    for (PerturbedAtom perturbed : unit.perturbedAtoms) {
        perturbed.atom += firstAtom;
        all.perturbedAtoms.push_back(perturbed);
    }
    for (MoleculeBlock block : unit.moleculeBlocks) {
        block.firstAtom += firstAtom;
        all.moleculeBlocks.push_back(block);
    }
}

Topology tiledTopology(const Topology& unit, int copies) {
    if (unit.periodicMolecules || !unit.interactions[InteractionKind::positionRestraint].empty() ||
        !unit.interactions[InteractionKind::flatBottomRestraint].empty()) {
        throw std::invalid_argument("A system with position restraints or periodic molecules cannot be tiled.");
    }
    Topology all = unit;
    for (int copy = 1; copy < copies; ++copy) appendTile(all, unit, copy * unit.atomCount());
    repeatValues(all.masses, copies);
    repeatValues(all.charges, copies);
    repeatValues(all.ljTypes, copies);
    repeatValues(all.particleKinds, copies);
    repeatValues(all.labels, copies);
    for (AtomGroups* groups : {&all.temperatureGroups, &all.energyGroups, &all.motionRemovalGroups, &all.freezeGroups,
                               &all.compressedOutputGroups, &all.accelerationGroups, &all.orientationFitGroups}) {
        repeatValues(groups->numbers, copies);
    }
    return all;
}

}  // namespace

System tiled(const System& unit, const Int3& counts) {
    const int copies = counts.x * counts.y * counts.z;
    System all{unit.settings, tiledTopology(unit.topology, copies), unit.start};
    all.settings.pme.grid = scaled(unit.settings.pme.grid, counts);
    for (TemperatureGroup& group : all.settings.thermostat.groups) group.degreesOfFreedom *= copies;

    const Tensor stretch = diagonalMatrix(counts.as<double>());
    all.start.box = stretch * unit.start.box;
    all.start.relativeBox = stretch * unit.start.relativeBox * (1.0 / counts.x);
    all.start.boxVelocity = stretch * unit.start.boxVelocity;
    repeatValues(all.start.v, copies);

    std::vector<Float3> whole = unit.start.x;
    makeMoleculesWhole(unit.topology, unit.start.box, unit.settings.periodicAxes, whole);
    all.start.x.clear();
    for (int copy = 0; copy < copies; ++copy) {
        const Int3 cell{copy % counts.x, copy / counts.x % counts.y, copy / (counts.x * counts.y)};
        const Double3 shift = cell.as<double>() * unit.start.box;
        for (const Float3& x : whole) all.start.x.push_back((x.as<double>() + shift).as<float>());
    }
    return all;
}

}  // namespace wavemd::md
