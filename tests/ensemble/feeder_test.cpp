#include <algorithm>
#include <set>

#include "ensemble/feeder.hpp"
#include "support/sandbox.hpp"

namespace wavemd::test {
namespace {

/// What a device would hold, if it took its time.
struct SlowDevice {
    std::set<const run::Run*> slices;
    std::size_t mostAtOnce = 0;
};

/// Each of its slices stays on the device until the feeder has asked about it many times.
class SlowRun final : public run::Run {
public:
    SlowRun(run::Job job, const run::RunContext& context, SlowDevice& device)
        : Run(std::move(job), context), device_(device) {}

    void advance() override {
        if (slicesLeft_-- == 0) {
            device_.slices.erase(this);
            return end(true, 0);
        }
        EXPECT_TRUE(device_.slices.insert(this).second) << "a member got a slice before its last one was done";
        device_.mostAtOnce = std::max(device_.mostAtOnce, device_.slices.size());
        pollsLeft_ = 100;
    }

    bool busy() const override {
        if (--pollsLeft_ <= 0) device_.slices.erase(this);
        return pollsLeft_ > 0;
    }

private:
    void begin() override {}
    void announce() override {}

    SlowDevice& device_;
    int slicesLeft_ = 3;
    mutable int pollsLeft_ = 0;
};

using Feeding = Sandbox;

TEST_F(Feeding, EightMembersAreOnTheDeviceAtOnceAndAllGetTheirTurns) {
    constexpr int members = 11;
    const run::Options options{.backend = {.name = "reference", .threads = 1}};
    const run::Backend backend = run::openBackend(options.backend, comm::Ranks());
    const run::Frontend silent;
    run::DeviceGuard guard(options, backend, silent.tell);
    const run::RunContext context{options, backend, guard, silent, {}};
    SlowDevice device;
    std::vector<std::unique_ptr<run::Run>> runs;
    for (int member = 0; member < members; ++member) {
        take("argon-100.tpr", std::to_string(member) + "/topol.tpr");
        runs.push_back(std::make_unique<SlowRun>(run::prepareJob(options, std::to_string(member)), context, device));
    }

    ensemble::Feeder feeder(std::move(runs), context, false);
    feeder.admit();
    EXPECT_FALSE(feeder.feed());
    EXPECT_EQ(device.mostAtOnce, 8);
    using ensemble::MemberOutcome;
    EXPECT_EQ(std::ranges::count(feeder.outcomes(), MemberOutcome::Kind::complete, &MemberOutcome::kind), members);
}

}  // namespace

}  // namespace wavemd::test
