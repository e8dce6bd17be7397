#include "machine/card.hpp"

#include <gtest/gtest.h>

#include "machine/fault.hpp"

namespace simulator {
namespace {

TEST(Card, RunsItsOwnCodeAndThatOfItsFamily) {
    EXPECT_TRUE(Card::named("gfx942").runs("gfx942"));
    EXPECT_TRUE(Card::named("gfx950").runs("gfx9-4-generic"));
    EXPECT_TRUE(Card::named("gfx1100").runs("gfx11-generic"));
    EXPECT_FALSE(Card::named("gfx950").runs("gfx942"));
    EXPECT_FALSE(Card::named("gfx90a").runs("gfx9-generic"));
    EXPECT_FALSE(Card::named("gfx90a").runs(""));
}

TEST(Card, RefusesCodeForTheOtherXnackMode) {
    EXPECT_FALSE(Card::named("gfx90a").runs("gfx90a:xnack+"));
    EXPECT_TRUE(Card::named("gfx90a").runs("gfx90a:sramecc+:xnack-"));
    EXPECT_TRUE(Card::named("gfx90a:xnack+").runs("gfx90a:xnack+"));
    EXPECT_TRUE(Card::named("gfx90a:xnack+").runs("gfx90a"));
    EXPECT_FALSE(Card::named("gfx90a:xnack+").runs("gfx90a:xnack-"));
}

TEST(Card, MustBeKnown) {
    EXPECT_THROW(Card::named("gfx1201"), Fault);
    EXPECT_THROW(Card::named("gfx1100:xnack+"), Fault);
    EXPECT_THROW(Card::named(""), Fault);
}

}  // namespace
}  // namespace simulator
