#include <gtest/gtest.h>

#include "run/schedule.hpp"

namespace wavemd::run {
namespace {

TEST(Schedule, FindsTheNextMultiple) {
    EXPECT_EQ(nextMultiple(0, 10), 10);
    EXPECT_EQ(nextMultiple(19, 10), 20);
    EXPECT_EQ(nextMultiple(-11, 10), -10);
    EXPECT_EQ(nextMultiple(2'147'483'647, 1000), 2'147'484'000);
    EXPECT_EQ(nextMultiple(5, 0), endless);
}

}  // namespace

}  // namespace wavemd::run
