#include "bias/nmr/model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "md/model/whole_molecules.hpp"

namespace wavemd::nmr {
namespace {

template <class Real>
Averaging<Real> averagingOf(double time, double timeStep) {
    if (time == 0) return {};
    const auto keep = Real(std::exp(-timeStep / time));
    if (keep == 1)
        throw Error("disre-tau or orire-tau is so many steps long that single precision cannot average over it.");
    return {keep, 1 - keep};
}

/// The entries of a list by a key, and in their own order where that is equal. Fills in the place of each.
template <class Key>
std::vector<int> sortedEntries(const md::InteractionList& list, std::vector<int>& places, const Key& key) {
    std::vector<int> order(list.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, key);
    places.resize(order.size());
    for (int place = 0; place < std::ssize(order); ++place) places[order[place]] = place;
    return order;
}

const md::MoleculeBlock& blockOf(const md::Topology& topology, int atom) {
    return *std::prev(std::ranges::upper_bound(topology.moleculeBlocks, atom, {}, &md::MoleculeBlock::firstAtom));
}

/// The number of molecules that repeat the restraint of these pairs.
int copiesOf(const md::Topology& topology, std::span<const Int2> pairs) {
    const md::MoleculeBlock& block = blockOf(topology, pairs[0].x);
    const int end = pairs[0].x - (pairs[0].x - block.firstAtom) % block.atomsPerMolecule + block.atomsPerMolecule;
    const auto inFirst = std::ranges::count_if(pairs, [&](const Int2& pair) { return std::max(pair.x, pair.y) < end; });
    return inFirst > 0 && std::ssize(pairs) % inFirst == 0 ? static_cast<int>(std::ssize(pairs) / inFirst) : 1;
}

}  // namespace

template <class Real>
Model<Real>::Model(const md::System& system)
    : distanceAveraging(averagingOf<Real>(system.settings.nmr.distanceTime, system.settings.timeStep)),
      orientationAveraging(averagingOf<Real>(system.settings.nmr.orientationTime, system.settings.timeStep)),
      orientationConstant(Real(system.settings.nmr.orientationConstant)) {
    addDistances(system);
    addOrientations(system);
    if (!orientations.empty()) addFit(system);
}

template <class Real>
void Model<Real>::addDistances(const md::System& system) {
    const md::NmrSettings& settings = system.settings.nmr;
    const md::InteractionList& list = system.topology.interactions[md::InteractionKind::distanceRestraint];
    const auto setOf = [&](int entry) { return list.parameterIndex(entry); };
    const std::vector<int> order = sortedEntries(list, placeOfPair, setOf);
    for (const int entry : order) pairs.push_back({list.atoms(entry)[0], list.atoms(entry)[1]});
    for (int first = 0, end = 0; first < std::ssize(order); first = end) {
        while (end < std::ssize(order) && setOf(order[end]) == setOf(order[first])) ++end;
        const int copies = copiesOf(system.topology, std::span(pairs).subspan(first, end - first));
        if (copies > 1 && !settings.ensemble) {
            throw Error(
                "Several copies of a molecule have distance restraints, which needs disre = ensemble. To restrain "
                "each copy on its own, use bonds of type 10.");
        }
        const int inMolecule = (end - first) / copies;
        const auto [label, type, low, high, linearFrom, weight] = list.parametersOf(order[first]);
        const bool averaged = type != 2;
        distances.push_back({first, end, Real(low), Real(high), Real(linearFrom),
                             Real(weight * settings.distanceConstant), Real(1. / inMolecule), averaged,
                             averaged && settings.mixed && settings.distanceTime != 0,
                             inMolecule > 1 && (settings.conservative || !averaged)});
    }
}

template <class Real>
void Model<Real>::addOrientations(const md::System& system) {
    const md::InteractionList& list = system.topology.interactions[md::InteractionKind::orientationRestraint];
    if (list.empty()) return;
    if (list.size() < 6)
        throw Error("Orientation restraints fit five numbers, so a system needs at least six of them.");
    if (system.topology.periodicMolecules)
        throw Error("Orientation restraints cannot be used with periodic-molecules.");
    std::vector<bool> seen(list.parameters.size());
    for (const int entry :
         sortedEntries(list, placeOfOrientation, [&](int each) { return list.parametersOf(each)[0]; })) {
        if (seen[list.parameterIndex(entry)])
            throw Error("Orientation restraints need one label each, and a single copy of their molecule.");
        seen[list.parameterIndex(entry)] = true;
        const auto [experiment, label, power, constant, measured, weight] = list.parametersOf(entry);
        orientations.push_back({{list.atoms(entry)[0], list.atoms(entry)[1]},
                                static_cast<int>(experiment),
                                static_cast<int>(power),
                                Real(constant),
                                Real(measured),
                                Real(weight)});
    }
    experiments = orientations.back().experiment + 1;
}

/// The sum over fitted atoms becomes one over links, which needs no whole molecule. Further molecules hang on the
/// first.
template <class Real>
void Model<Real>::addFit(const md::System& system) {
    const md::Topology& topology = system.topology;
    std::vector<Float3> reference = system.start.x;
    md::makeMoleculesWhole(topology, system.start.box, system.settings.periodicAxes, reference);
    const auto massOf = [&](int atom) {
        return topology.orientationFitGroups.of(atom) == 0 ? double{topology.masses[atom]} : 0;
    };
    Double3 centre;
    double mass = 0;
    for (int atom = 0; atom < topology.atomCount(); ++atom) {
        centre += reference[atom].as<double>() * massOf(atom);
        mass += massOf(atom);
    }
    std::vector<Double3> beyond(reference.size());
    for (int atom = 0; atom < topology.atomCount() && mass > 0; ++atom)
        beyond[atom] = (reference[atom].as<double>() - centre / mass) * (massOf(atom) / mass);
    const std::vector<md::Branch> branches = md::moleculeTrees(topology);
    int anchor = -1;
    for (auto branch = branches.rbegin(); branch != branches.rend(); ++branch) {
        const auto [atom, parent] = *branch;
        if (beyond[atom] == Double3{}) continue;
        if (parent >= 0) beyond[parent] += beyond[atom];
        if (parent < 0 && anchor < 0) anchor = atom;
        links.push_back({{atom, parent >= 0 ? parent : anchor}, beyond[atom].as<Real>()});
    }
    if (links.empty()) throw Error("Orientation restraints need an orire-fitgrp of several atoms with mass.");
}

template struct Model<float>;
template struct Model<double>;

}  // namespace wavemd::nmr
