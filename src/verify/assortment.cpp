#include "verify/assortment.hpp"

#include <cmath>

#include "md/model/built_in.hpp"

namespace wavemd::verify {
namespace {

using enum md::InteractionKind;

constexpr int kindCount = static_cast<int>(Molecule::count);

/// Appends one molecule to a system. Places count from its first atom.
class MoleculeBuilder {
public:
    MoleculeBuilder(md::System& system, int number, const Float3& x, const Float3& v)
        : system_(system), topology_(system.topology), number_(number), first_(topology_.atomCount()) {
        addParticle(39.948F, 0, x, v);
    }

    /// Towards a corner of a tetrahedron, which each molecule turns in its own way.
    void addLightAtom() {
        constexpr std::array<Double3, 4> corners{{{1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}}};
        const int place = size();
        const Double3 first{std::cos(1. + number_), std::sin(1. + number_), 0};
        const Double3 second = cross({0, 0, 1}, first) * std::cos(2. * number_) + Double3{0, 0, std::sin(2. * number_)};
        const Double3 arm =
            corners.at(place - 1) * Tensor{first, second, cross(first, second)} * (0.05 + 0.002 * place);
        addParticle(1 + 0.25F * static_cast<float>(place), place % 2 == 0 ? 0.1F : -0.125F,
                    system_.start.x[first_] + arm.as<float>(), (cross(arm, {1, 2, 3}) * 5).as<float>());
        constrain(0, place);
    }

    /// A little shorter than the atoms are apart.
    void constrain(int from, int to) {
        const double length = 0.99 * norm(system_.start.x[first_ + to] - system_.start.x[first_ + from]);
        topology_.interactions[constraint].add({first_ + from, first_ + to}, {length});
    }

    void addSite(md::InteractionKind kind, const std::vector<int>& places, const md::InteractionParameters& values) {
        std::vector<int> atoms{addSiteParticle()};
        for (const int place : places) atoms.push_back(first_ + place);
        topology_.interactions[kind].add(atoms, values);
    }

    void addWeightedSite(const std::vector<double>& weights) {
        const int site = addSiteParticle();
        for (int place = 0; place < std::ssize(weights); ++place) {
            topology_.interactions[siteN].add({site, first_ + place},
                                              {static_cast<double>(weights.size()), weights[place]});
        }
    }

    int size() const { return topology_.atomCount() - first_; }

    void finish() {
        topology_.moleculeBlocks.push_back({"MOL", first_, size(), 1});
        md::Exclusions& exclusions = topology_.exclusions;
        for (int atom = first_; atom < topology_.atomCount(); ++atom) {
            for (int other = first_; other < topology_.atomCount(); ++other) {
                if (other != atom) exclusions.partners.push_back(other);
            }
            exclusions.starts.push_back(static_cast<int>(exclusions.partners.size()));
        }
    }

private:
    void addParticle(float mass, float charge, const Float3& x, const Float3& v) {
        topology_.ljTypes.push_back(size() == 0 ? 0 : 1);
        topology_.masses.push_back(mass);
        topology_.charges.push_back(charge);
        topology_.particleKinds.push_back(mass > 0 ? md::ParticleKind::atom : md::ParticleKind::virtualSite);
        topology_.labels.push_back({0, 0, number_ + 1});
        system_.start.x.push_back(x);
        system_.start.v.push_back(v);
    }

    int addSiteParticle() {
        addParticle(0, size() % 2 == 0 ? 0.5F : -0.5F, Float3{system_.start.x[first_]}, {});
        return topology_.atomCount() - 1;
    }

    md::System& system_;
    md::Topology& topology_;
    int number_, first_;
};

void addSitesToNetwork(MoleculeBuilder& molecule, int copy) {
    if (copy % 3 == 0) {
        molecule.addSite(site1, {1}, {});
        molecule.addSite(site2, {0, 2}, {0.6});
        molecule.addSite(site2Fd, {0, 3}, {-0.06});
        molecule.addSite(site2Fd, {1, molecule.size() - 1}, {0.05});
    } else if (copy % 3 == 1) {
        molecule.addSite(site3, {1, 0, 2}, {0.4, 0.3});
        molecule.addSite(site3Fd, {0, 1, 2}, {0.3, 0.07});
        molecule.addSite(site3Fad, {0, 3, 4}, {-0.04, 0.06});
        molecule.addSite(site3Out, {0, 2, 4}, {0.2, 0.3, 6});
    } else {
        molecule.addSite(site4Fd, {0, 1, 2, 3}, {0.2, 0.45, -0.07});
        molecule.addSite(site4Fdn, {0, 2, 3, 4}, {0.8, 1.2, -0.06});
        molecule.addWeightedSite({0.1, 0.2, 0.3, 0.25, 0.15});
    }
}

void addMolecule(md::System& system, int number, const Float3& x, const Float3& v, bool withSites) {
    constexpr std::array<int, kindCount> lightAtoms{0, 1, 2, 3, 2, 4};
    const auto kind = static_cast<Molecule>(number % kindCount);
    const int copy = number / kindCount;
    MoleculeBuilder molecule(system, number, x, v);
    for (int k = 0; k < lightAtoms[number % kindCount]; ++k) molecule.addLightAtom();
    if (kind == Molecule::triangle) molecule.constrain(1, 2);
    if (withSites && kind == Molecule::triangle) {
        if (copy % 3 > 0) molecule.addSite(site3Out, {0, 1, 2}, {-0.3, -0.4, 6});
        if (copy % 3 > 1) molecule.addSite(site3Out, {0, 1, 2}, {-0.35, -0.25, -7});
    }
    if (withSites && kind == Molecule::network) addSitesToNetwork(molecule, copy);
    molecule.finish();
}

}  // namespace

md::System makeAssortment(bool withSites) {
    const md::System argon = md::makeArgon({.molecules = 6 * kindCount});
    md::System system{.settings = argon.settings, .start = argon.start};
    system.start.x = system.start.v = {};
    md::Topology& topology = system.topology;
    topology.names = {"X"};
    topology.ljTypeCount = 2;
    topology.ljTable = {argon.topology.ljTable[0], {}, {}, {}};
    topology.exclusions.starts = {0};
    for (int number = 0; number < argon.topology.atomCount(); ++number) {
        addMolecule(system, number, argon.start.x[number], argon.start.v[number], withSites);
    }
    system.settings.coulomb.kind = md::CoulombKind::reactionField;
    system.settings.thermostat.groups[0].degreesOfFreedom *= 2;
    return system;
}

int centreOf(const md::System& system, Molecule kind) {
    return system.topology.moleculeBlocks[static_cast<int>(kind)].firstAtom;
}

}  // namespace wavemd::verify
