#include "md/model/whole_molecules.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "io/tpr.hpp"

namespace wavemd::md {
namespace {

constexpr Tensor skewedBox{{2, 0, 0}, {1, 2, 0}, {-1, 1, 2}};

/// A chain that is longer than the box, with its bonds in random order.
System longChain(int atoms) {
    System system;
    system.topology.masses.resize(atoms);
    system.topology.moleculeBlocks = {{"Chain", 0, atoms, 1}};
    std::vector<int> order;
    for (int atom = 0; atom < atoms; ++atom) {
        system.start.x.push_back(Float3{0.25F, -0.125F, 0.5F} * static_cast<float>(atom));
        if (atom > 0) order.push_back(atom);
    }
    std::ranges::shuffle(order, std::mt19937(1));
    for (const int atom : order) system.topology.interactions[InteractionKind::bond].add({atom, atom - 1}, {});
    return system;
}

/// Moves all atoms but the first by random box vectors.
std::vector<Float3> scattered(std::vector<Float3> x, const Tensor& box) {
    std::mt19937 random(2);
    std::uniform_int_distribution<int> cells(-2, 2);
    for (Float3& atom : std::span(x).subspan(1))
        atom += (Int3{cells(random), cells(random), cells(random)}.as<double>() * box).as<float>();
    return x;
}

TEST(WholeMolecules, RestoresAChainThatIsLongerThanTheBox) {
    const System system = longChain(100);
    std::vector<Float3> x = scattered(system.start.x, skewedBox);
    makeMoleculesWhole(system.topology, skewedBox, 3, x);
    EXPECT_EQ(x, system.start.x);  // all values are exact in binary
}

TEST(WholeMolecules, LeavesPeriodicMoleculesAndBondsBetweenMoleculesAlone) {
    System periodic = longChain(10);
    periodic.topology.periodicMolecules = true;
    System apart = longChain(10);
    apart.topology.moleculeBlocks = {{"Atom", 0, 1, 10}};
    for (const System& system : {periodic, apart}) {
        const std::vector<Float3> before = scattered(system.start.x, skewedBox);
        std::vector<Float3> x = before;
        makeMoleculesWhole(system.topology, skewedBox, 3, x);
        EXPECT_EQ(x, before);
    }
}

TEST(WholeMolecules, BringsVirtualSitesToTheirWaters) {
    const System system = io::readTpr(WAVEMD_DATA_DIR "/tip4p.tpr").system;
    std::vector<Float3> x = scattered(system.start.x, system.start.box);
    makeMoleculesWhole(system.topology, system.start.box, 3, x);
    constexpr float longerThanAnyBond = 0.11F;
    for (std::size_t atom = 0; atom < x.size(); ++atom)
        ASSERT_LT(norm(x[atom] - x[atom - atom % 4]), longerThanAnyBond);
}

}  // namespace
}  // namespace wavemd::md
