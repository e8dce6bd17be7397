#include <gmock/gmock.h>

#include "base/error.hpp"
#include "md/model/built_in.hpp"
#include "md/update/vsites/device_sites.hpp"
#include "support/comparisons.hpp"
#include "support/devices.hpp"

namespace wavemd::md {
namespace {

using test::within;

constexpr int realAtoms = 4;
constexpr int siteCount = 11;

/// Four atoms and a site of each kind. The first site is built from two others.
System everySite() {
    System system =
        makeArgon({.molecules = realAtoms + siteCount, .box = diagonalMatrix(Double3{3, 3, 3}), .keepBoxSize = true});
    system.start.x = {{0.05F, 1, 1}, {0.17F, 1.04F, 0.98F}, {-0.02F, 1.11F, 1.03F}, {0.01F, 0.96F, 1.13F}};
    system.start.x.resize(realAtoms + siteCount, system.start.x[0]);
    InteractionLists& lists = system.topology.interactions;
    lists[InteractionKind::site2].add({4, 9, 14}, {0.4});
    lists[InteractionKind::site1].add({5, 1}, {});
    lists[InteractionKind::site2].add({6, 0, 1}, {0.3});
    lists[InteractionKind::site2Fd].add({7, 0, 1}, {0.07});
    lists[InteractionKind::site3].add({8, 0, 1, 2}, {0.3, 0.2});
    lists[InteractionKind::site3Fd].add({9, 0, 1, 2}, {0.4, -0.1});
    lists[InteractionKind::site3Fad].add({10, 0, 1, 2}, {-0.05, 0.08});
    lists[InteractionKind::site3Out].add({11, 0, 1, 2}, {-0.3, -0.2, 6});
    lists[InteractionKind::site4Fd].add({12, 0, 1, 2, 3}, {0.3, 0.4, -0.1});
    lists[InteractionKind::site4Fdn].add({13, 0, 1, 2, 3}, {0.9, 1.1, 0.1});
    for (int atom = 0; atom < realAtoms; ++atom) lists[InteractionKind::siteN].add({14, atom}, {4, 0.1 * (atom + 1)});
    return system;
}

std::vector<Double3> placed(const SiteList& list, std::vector<Double3> x) {
    for (const Site<double>& site : list.sites) {
        x[site.atom] = x[site.origin] + siteOffset(site, list.arms, [&](int atom) { return x[atom] - x[site.origin]; });
    }
    return x;
}

std::vector<Double3> startOf(const System& system) {
    std::vector<Double3> x;
    for (const Float3& position : system.start.x) x.push_back(position.as<double>());
    return x;
}

Double3 pullOn(int atom) { return {std::sin(atom), std::cos(2.0 * atom), 0.1 * atom - 1}; }

/// The forces on the real atoms under a constant pull on each particle, by central differences.
std::vector<Double3> forcesFromEnergy(const SiteList& list, const std::vector<Double3>& x) {
    constexpr double step = 1e-6;
    std::vector<Double3> forces(x.size());
    for (int k = 0; k < 3 * realAtoms; ++k) {
        for (const double sign : {1, -1}) {
            std::vector<Double3> moved = x;
            moved[k / 3][k % 3] += sign * step;
            moved = placed(list, moved);
            for (int atom = 0; atom < std::ssize(x); ++atom)
                forces[k / 3][k % 3] += sign * dot(pullOn(atom), moved[atom]) / (2 * step);
        }
    }
    return forces;
}

WAVEMD_ON_EVERY_DEVICE(Sites);

TEST_P(Sites, ArePlacedAcrossTheBoundaryAndSpreadAsTheGradientOfTheEnergy) {
    // Roundings of positions of 3 nm; in forces, relative to arms of 0.05 nm and summed over the sites.
    constexpr double positionTolerance = 4 * 3 * test::floatRounding;
    constexpr double forceTolerance = siteCount * positionTolerance / 0.05;
    System system = everySite();
    const SiteList list = SiteList::of(system.topology);
    const std::vector<Double3> x = placed(list, startOf(system));
    std::vector<Double3> images = x;
    for (const int atom : {2, 9}) {
        system.start.x[atom].x += 3;
        images[atom].x += 3;
    }
    const Atoms atoms(stream(), system, Summation::floatAtomics);
    const DeviceSites sites(stream(), list, std::vector<bool>(siteCount), atoms.view());
    sites.place(stream(), SiteChoice::all);
    EXPECT_TRUE(within(atoms.positions(stream()), images, positionTolerance));

    std::vector<Float4> pulls(atoms.view().xq.size());
    for (int atom = 0; atom < atoms.count(); ++atom) pulls[atom] = withW(pullOn(atom).as<float>(), 0);
    gpu::upload(stream(), pulls, atoms.view().forces.floats);
    sites.spread(stream(), SiteChoice::all, true);
    const std::vector<Double3> forces = forcesFromEnergy(list, x);
    EXPECT_TRUE(within(atoms.forces(stream()), forces, forceTolerance));

    const std::vector<gpu::Sum> totals = gpu::toHost(stream(), atoms.view().totals);
    Tensor got;
    Tensor expected;
    for (int k = 0; k < 9; ++k) got[k / 3][k % 3] = totals[TotalIndex::virial(0, k)].value();
    for (int atom = 0; atom < atoms.count(); ++atom) expected += outer(x[atom], forces[atom] - pullOn(atom)) * -0.5;
    EXPECT_TRUE(within(got, expected, forceTolerance * 0.1));
}

TEST(SiteList, PutsEachKindWhereItsDefinitionSays) {
    const System system = everySite();
    const std::vector<Double3> x = placed(SiteList::of(system.topology), startOf(system));
    constexpr double rounding = 1e-14;
    EXPECT_EQ(x[5], x[1]);
    EXPECT_NEAR(norm(x[4] - (x[9] * 0.6 + x[14] * 0.4)), 0, rounding);
    EXPECT_NEAR(norm(x[14] - (x[0] * 0.1 + x[1] * 0.2 + x[2] * 0.3 + x[3] * 0.4)), 0, rounding);
    EXPECT_NEAR(norm(x[7] - x[0]), 0.07, rounding);
    for (const int site : {9, 12, 13}) EXPECT_NEAR(norm(x[site] - x[0]), 0.1, rounding);
    EXPECT_NEAR(dot(x[10] - x[0], x[1] - x[0]) / norm(x[1] - x[0]), -0.05, rounding);
    EXPECT_NEAR(norm(x[10] - x[0]), std::hypot(0.05, 0.08), rounding);
}

TEST(SiteList, GivesSitesTheVelocitiesOfARigidBody) {
    const System system = everySite();
    const SiteList list = SiteList::of(system.topology);
    std::vector<Float3> x;
    std::vector<Float3> v;
    std::vector<Double3> expected;
    for (const Double3& position : placed(list, startOf(system))) {
        x.push_back(position.as<float>());
        expected.push_back(cross({1, -2, 3}, position));
        v.push_back(std::ssize(v) < realAtoms ? expected.back().as<float>() : Float3{});
    }
    list.setVelocities(Box<double>::from(system.start.box, 3), system.settings.timeStep, x, v);
    EXPECT_TRUE(within(v, expected, 10 * 4 * test::floatRounding));  // ten roundings of 4 nm/ps
}

TEST(SiteList, RefusesSitesThatAreBuiltFromEachOther) {
    System system = everySite();
    system.topology.interactions[InteractionKind::site1].add({0, 4}, {});
    EXPECT_THAT([&] { SiteList::of(system.topology); }, testing::ThrowsMessage<Error>(testing::HasSubstr("circle")));
}

}  // namespace
}  // namespace wavemd::md
