#include <gtest/gtest.h>

#include <cstring>

#include "base/parcel.hpp"

namespace wavemd {
namespace {

struct Padded {
    bool flag = false;
    double value = 0;
};

struct Nested {
    std::vector<Padded> parts;
    std::optional<int> count;
    std::vector<Float3> x;
    std::map<std::string, Tensor> boxes;
};

TEST(Parcel, CarriesEveryFieldOfAPlainStruct) {
    Nested got;
    unpack(pack(Nested{{{true, 2.5}}, 7, {{1, 2, 3}}, {{"box", {.z = {4, 5, 6}}}}}), got);
    EXPECT_TRUE(got.parts.at(0).flag);
    EXPECT_EQ(got.parts.at(0).value, 2.5);
    EXPECT_EQ(got.count, 7);
    EXPECT_EQ(got.x, (std::vector<Float3>{{1, 2, 3}}));
    EXPECT_EQ(got.boxes.at("box").z.y, 5);
}

TEST(Parcel, LeavesOutPadding) {
    Padded dirty;
    std::memset(static_cast<void*>(&dirty), 0xFF, sizeof(dirty));
    dirty.flag = false;
    dirty.value = 0;
    EXPECT_EQ(pack(dirty), pack(Padded{}));
}

TEST(Parcel, OneThatIsTooShortIsRefused) {
    Padded got;
    EXPECT_THROW(unpack(pack(true), got), Error);
}

}  // namespace

}  // namespace wavemd
