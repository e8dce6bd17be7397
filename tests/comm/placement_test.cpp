#include <gmock/gmock.h>

#include "comm/placement.hpp"

namespace wavemd::comm {
namespace {

TEST(Placement, GivesEachRankAnEvenBlock) {
    for (int members = 1; members < 20; ++members) {
        for (int ranks = 1; ranks <= members; ++ranks) {
            const Placement placement{members, ranks};
            EXPECT_EQ(placement.firstOn(ranks), members);
            EXPECT_EQ(placement.firstOn(0), 0);
            for (int rank = 0; rank < ranks; ++rank) {
                EXPECT_THAT(placement.firstOn(rank + 1) - placement.firstOn(rank),
                            testing::AnyOf(members / ranks, members / ranks + 1));
            }
        }
    }
}

}  // namespace

}  // namespace wavemd::comm
