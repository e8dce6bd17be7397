#include <gmock/gmock.h>

#include <array>
#include <cstring>

#include "gpu/examples.hpp"
#include "gpu/runtime.hpp"

namespace wavemd::gpu::probes {
namespace {

/// Its padding follows a long array of structs, which GCC 12 is apt to get wrong.
struct PaddedArguments {
    struct Part {
        int first, second, third;
    };
    std::array<Part, 40> parts;
    unsigned char flag;
    int last;
};

class KeepArguments final : public LaunchHook {
public:
    explicit KeepArguments(std::span<unsigned char> to) : to_(to) {}
    void launch(Stream& /*stream*/, const Launch& launch) override {
        std::memcpy(to_.data(), launch.arguments, to_.size());
    }

private:
    std::span<unsigned char> to_;
};

TEST(Launches, ClearThePaddingOfArgumentsAndNothingElse) {
    Device device(DeviceKind::cpu, {.threads = 1});
    Stream stream(device);
    std::vector<unsigned char> sent(sizeof(PaddedArguments));
    device.runtime().hook = std::make_unique<KeepArguments>(sent);
    detail::kernelFor<PaddedArguments> = detail::kernelFor<Square>;  // the hook runs no kernel

    PaddedArguments arguments{};
    std::memset(&arguments, 0xFF, sizeof(arguments));
    launch(stream, items(1), arguments);

    std::vector<unsigned char> expected(sizeof(PaddedArguments), 0xFF);
    for (std::size_t at = offsetof(PaddedArguments, flag) + 1; at < offsetof(PaddedArguments, last); ++at)
        expected[at] = 0;
    EXPECT_EQ(sent, expected);
}

}  // namespace
}  // namespace wavemd::gpu::probes
