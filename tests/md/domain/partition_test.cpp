#include "md/domain/partition.hpp"

#include <gmock/gmock.h>

#include <random>

#include "md/domain/split_shape.hpp"

namespace wavemd::md {
namespace {

constexpr ColumnGrid grid{{29, 23, 31}};

/// Work that falls from a dense ridge to nothing.
std::vector<std::int64_t> unevenWork(int seed) {
    std::mt19937 random(seed);
    std::vector<std::int64_t> work(grid.columnCount());
    for (int column = 0; column < grid.columnCount(); ++column)
        work[column] = static_cast<std::int64_t>(random() % 10) * std::max(0, 20 - column % grid.counts.x);
    return work;
}

TEST(Partition, PillarsDifferByAboutTheWorkOfAColumnAndLieInTheirBlocks) {
    for (const Int3 split : {Int3{4, 4, 1}, {7, 1, 1}, {1, 5, 1}, {3, 2, 1}}) {
        const std::vector<std::int64_t> work = unevenWork(split.x);
        std::vector<std::int64_t> ofPillar(std::size_t{1} * split.x * split.y);
        ofPillar[2] = 1000;  // its rank's listed terms
        const Partition partition(grid, split, work, ofPillar);
        ASSERT_EQ(partition.blocks().size(), ofPillar.size());
        for (int column = 0; column < grid.columnCount(); ++column) {
            const Block& block = partition.blocks()[partition.pillarOfColumn()[column]];
            const Int2 at{column % grid.counts.x, column / grid.counts.x};
            EXPECT_TRUE(at.x >= block.low.x && at.x < block.high.x && at.y >= block.low.y && at.y < block.high.y);
            ofPillar[block.pillar] += work[column];
        }
        const auto [least, most] = std::ranges::minmax(ofPillar);
        EXPECT_LE(most - least, 2 * std::ranges::max(work));
    }
}

TEST(Partition, EachRegionGetsACellEvenIfOneHoldsAllWork) {
    std::vector<std::int64_t> work(grid.columnCount());
    work.back() = 1000;
    Partition partition(grid, {5, 6, 3}, work, std::vector<std::int64_t>(90, 5000));
    partition.cutPillars(std::vector<std::int64_t>(std::size_t{30} * grid.counts.z));
    ASSERT_EQ(partition.blocks().size(), 90);
    for (const Block& block : partition.blocks()) {
        EXPECT_THAT(partition.pillarOfColumn(), testing::Contains(block.pillar));
        EXPECT_LT(block.low.z, block.high.z);
    }
}

TEST(SplitShape, AMeshFavoursTheAxisOfItsSlabs) {
    constexpr ColumnGrid cube{{58, 58, 116}};
    const Tensor box = diagonalMatrix(Double3{25, 25, 25});
    EXPECT_EQ(chooseSplit(4, {}, cube, {.box = box, .ofList = 1.3}), (Int3{1, 4, 1}));
    EXPECT_EQ(chooseSplit(4, {}, cube, {.box = box, .ofList = 1.3, .ofMesh = 0.9}), (Int3{4, 1, 1}));
}

}  // namespace
}  // namespace wavemd::md
