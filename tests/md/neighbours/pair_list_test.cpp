#include <algorithm>
#include <map>
#include <tuple>

#include "md/forces/force_field.hpp"
#include "md/forces/pairs/nonbonded.hpp"
#include "md/model/built_in.hpp"
#include "support/comparisons.hpp"
#include "support/devices.hpp"
#include "support/variants.hpp"

namespace wavemd::md {
namespace {

WAVEMD_ON_EVERY_DEVICE(PairLists);

/// Two atoms, the first not above the second, and the image of the second.
using ImagePair = std::tuple<int, int, int>;

ImagePair imagePair(int i, int j, int image) {
    const int opposite = 2 * Image::central - image;
    return i < j || (i == j && image > opposite) ? ImagePair{i, j, image} : ImagePair{j, i, opposite};
}

struct Listing {
    int times = 0;
    bool excluded = false;
};

/// The pairs that the pair kernel goes through.
std::map<ImagePair, Listing> listedPairs(gpu::Stream& stream, const Atoms& atoms, const PairListView& list) {
    const auto atomOfSlot = gpu::toHost(stream, atoms.view().atomOfSlot);
    const auto counts = gpu::toHost(stream, list.innerCounts);
    const auto entries = gpu::toHost(stream, list.inner);
    const auto masks = gpu::toHost(stream, list.masks);
    std::map<ImagePair, Listing> pairs;
    for (int cluster = 0; cluster < std::ssize(counts); ++cluster) {
        for (int place = 0; place < counts[cluster].end; ++place) {
            const ListEntry entry = entries[cluster * list.rowLength + place];
            const PairMask mask =
                place < counts[cluster].masked ? masks[cluster * list.maskRowLength + place] : PairMask{};
            for (int k = 0; k < clusterSize; ++k) {
                const int atom = atomOfSlot[cluster * clusterSize + k];
                if (atom < 0 || (mask.skipped >> k & 1) != 0) continue;
                Listing& listing = pairs[imagePair(atom, atomOfSlot[entry.slot()], entry.image())];
                ++listing.times;
                listing.excluded = (mask.excluded >> k & 1) != 0;
            }
        }
    }
    return pairs;
}

/// Tries all pairs in all images near the nearest one.
std::vector<ImagePair> pairsWithin(const System& system, const std::vector<Float3>& x, double radius) {
    const auto box = Box<double>::from(system.start.box, system.settings.periodicAxes);
    std::vector<ImagePair> pairs;
    for (int image = 0; image < Image::count; ++image) {
        const Double3 shift = Image::multiples(image).as<double>() * box.vectors;
        const bool reaches =
            std::abs(shift.x) < box.vectors.x.x + radius && std::abs(shift.y) < box.vectors.y.y + radius;
        if (!reaches || (box.periodicAxes() == 2 && shift.z != 0)) continue;
        for (int i = 0; i < std::ssize(x); ++i) {
            const Double3 from = x[i].as<double>() - shift;
            for (int j = image > Image::central ? i : i + 1; j < std::ssize(x); ++j) {
                const double dz = from.z - x[j].z;
                if (dz * dz < radius * radius && norm2(from - x[j].as<double>()) < radius * radius)
                    pairs.emplace_back(i, j, image);
            }
        }
    }
    return pairs;
}

void expectCompleteList(gpu::Stream& stream, const System& system, const Atoms& atoms, const Nonbonded& nonbonded,
                        double radius) {
    constexpr double rounding = 1e-5;  // nm: a few ulps of a position in these boxes
    auto listed = listedPairs(stream, atoms, nonbonded.list());
    EXPECT_TRUE(std::ranges::all_of(listed, [](const auto& pair) { return pair.second.times == 1; }));
    const std::vector<ImagePair> wanted = pairsWithin(system, atoms.positions(stream), radius - rounding);
    ASSERT_GT(wanted.size(), system.start.x.size());
    for (const auto& [i, j, image] : wanted) {
        const Listing listing = listed[{i, j, image}];
        ASSERT_EQ(listing.times, 1) << "atoms " << i << " and " << j << " in image " << image;
        const auto excluded = system.topology.exclusions.of(i);
        ASSERT_EQ(listing.excluded, std::ranges::count(excluded, j) == 1) << "atoms " << i << " and " << j;
    }
}

void searchAndPrune(gpu::Stream& stream, Nonbonded& nonbonded) {
    nonbonded.sort(stream);
    nonbonded.startSearch(stream);
    nonbonded.finishSearch(stream);
    nonbonded.addForces(stream, {});
}

void expectNoPairMissed(gpu::Stream& stream, const System& system) {
    const Atoms atoms(stream, system, Summation::floatAtomics);
    Nonbonded nonbonded(stream, system, atoms.view(), {});
    searchAndPrune(stream, nonbonded);
    expectCompleteList(stream, system, atoms, nonbonded, nonbonded.schedule().innerRadius);
}

TEST_P(PairLists, MissNoPairInRandomTriclinicBoxes) {
    for (int seed = 1; seed <= 5; ++seed) {
        SCOPED_TRACE(seed);
        expectNoPairMissed(stream(),
                           makeWater({.molecules = 20 + 13 * seed, .seed = 1UL * seed, .box = randomBoxShape(seed)}));
    }
}

TEST_P(PairLists, MissNoPairOfAPerfectLatticeInSkewedBoxes) {
    for (const Tensor& shape : {dodecahedronShape, octahedronShape}) {
        System system = makeArgon({.molecules = 125, .box = shape});
        for (int atom = 0; atom < 125; ++atom) {  // whole planes of atoms lie on the faces
            system.start.x[atom] =
                (Int3{atom % 5, atom / 5 % 5, atom / 25}.as<double>() / 5 * system.start.box).as<float>();
        }
        expectNoPairMissed(stream(), system);
    }
}

TEST_P(PairLists, MissNoPairInASlabAlongAnyAxis) {
    for (int axis = 0; axis < 3; ++axis) {
        SCOPED_TRACE(axis);
        System system = makeWater({.molecules = 80, .seed = 1UL + axis});
        system.start.box[axis][axis] *= 20;
        for (Float3& x : system.start.x) x[axis] -= 0.5F;  // so that the slab lies across a face
        expectNoPairMissed(stream(), system);
    }
}

TEST_P(PairLists, MissNoPairBetweenWalls) {
    System system = makeWater({.molecules = 80});
    test::addWalls(system, WallKind::twelveSix);
    expectNoPairMissed(stream(), system);
}

TEST_P(PairLists, MissNoPairWhenTheRadiusPassesHalfTheBox) {
    System system = makeWater({.molecules = 40, .box = randomBoxShape(9)});
    const Tensor& box = system.start.box;
    system.settings.pairList = {.radius = 0.85 * std::min({box.x.x, box.y.y, box.z.z}), .driftTolerance = -1};
    expectNoPairMissed(stream(), system);
}

TEST_P(PairLists, GrowWhenTheAtomsCrowd) {
    System system = makeArgon({.molecules = 400});
    Atoms atoms(stream(), system, Summation::floatAtomics);
    Nonbonded nonbonded(stream(), system, atoms.view(), {});
    searchAndPrune(stream(), nonbonded);
    const int firstLength = nonbonded.list().rowLength;
    for (Float3& x : system.start.x) x *= 0.4F;
    atoms.setPositions(stream(), system.start.x, system.start.box);
    searchAndPrune(stream(), nonbonded);
    EXPECT_GT(nonbonded.list().rowLength, firstLength);
    expectCompleteList(stream(), system, atoms, nonbonded, nonbonded.schedule().innerRadius);
}

TEST_P(PairLists, TakeInNewPairsWithinOnePruningInterval) {
    const System system = makeWater({.molecules = 100, .cutOff = 0.55});
    Atoms atoms(stream(), system, Summation::floatAtomics);
    Nonbonded nonbonded(stream(), system, atoms.view(), {.searchInterval = 100});
    const ListSchedule schedule = nonbonded.schedule();
    ASSERT_LT(schedule.pruneInterval, schedule.searchInterval);
    searchAndPrune(stream(), nonbonded);

    // No pair comes closer by more than the outer list allows for.
    std::vector<Float3> x = atoms.positions(stream());
    const auto reach = static_cast<float>(schedule.outerRadius - schedule.innerRadius) / 2;
    for (int atom = 0; atom < std::ssize(x); ++atom) x[atom][atom % 3] += atom % 2 == 0 ? reach : -reach;
    atoms.setPositions(stream(), x, system.start.box);
    for (std::int64_t step = 1; step <= schedule.pruneInterval; ++step) {
        gpu::upload(stream(), {&step, 1}, atoms.view().step);
        nonbonded.addForces(stream(), {});
    }
    expectCompleteList(stream(), system, atoms, nonbonded, schedule.innerRadius);
}

TEST_P(PairLists, SlotsDependOnPositionsAlone) {
    const System system = makeWater({.molecules = 100, .box = octahedronShape});
    Atoms atoms(stream(), system, Summation::floatAtomics);
    Nonbonded nonbonded(stream(), system, atoms.view(), {});
    nonbonded.sort(stream());
    const auto first = gpu::toHost(stream(), atoms.view().slotOfAtom);
    atoms.setPositions(stream(), makeWater({.molecules = 100, .seed = 2, .box = octahedronShape}).start.x,
                       system.start.box);
    nonbonded.sort(stream());
    EXPECT_NE(gpu::toHost(stream(), atoms.view().slotOfAtom), first);
    atoms.setPositions(stream(), system.start.x, system.start.box);
    nonbonded.sort(stream());
    EXPECT_EQ(gpu::toHost(stream(), atoms.view().slotOfAtom), first);
}

TEST_P(PairLists, ReportAPositionThatIsNotFinite) {
    const System system = makeWater({.molecules = 30});
    Atoms atoms(stream(), system, Summation::floatAtomics);
    Nonbonded nonbonded(stream(), system, atoms.view(), {});
    std::vector<Float3> x = system.start.x;
    x[17].y = std::numeric_limits<float>::quiet_NaN();
    atoms.setPositions(stream(), x, system.start.box);
    searchAndPrune(stream(), nonbonded);
    const Fault fault = gpu::toHost(stream(), atoms.view().fault)[0];
    EXPECT_EQ(fault.kind, FaultKind::notFinite);
    EXPECT_EQ(fault.subjects[0], 17);
}

}  // namespace
}  // namespace wavemd::md
