#include "bench/tuner.hpp"

#include <cmath>

#include "io/output_file.hpp"
#include "support/sandbox.hpp"
#include "verify/tunings.hpp"

namespace wavemd::test {
namespace {

using testing::HasSubstr;

gpu::Tuning fastestBy(const std::function<double(const gpu::Tuning&)>& rateOf) {
    const auto time = [&](const gpu::Tuning& tuning) {
        const double rate = rateOf(tuning);
        return bench::BenchSystemResult{
            .failure = rate < 0 ? "wrong" : "", .rates = {std::abs(rate)}, .kernels = {{"fft.tiles"}}};
    };
    return bench::findTuning({}, time, [](const std::string&) {}).tuning;
}

TEST(Tuner, KeepsWhatIsFasterBeyondNoise) {
    const gpu::Tuning best = fastestBy([](const gpu::Tuning& tuning) {
        return 100 + (tuning.graphs ? 20 : 0) + (tuning.singleStream ? (tuning.graphs ? -5 : 5) : 0) +
               (tuning.shapes.fftLaunches == 5 ? 0.5 : 0) + (tuning.shapes.fftPairsPerBlock == 8 ? 3 : 0);
    });
    EXPECT_EQ(best, (gpu::Tuning{.graphs = true, .shapes = {.fftPairsPerBlock = 8}}));
}

TEST(Tuner, NeverKeepsWhatIsWrong) {
    EXPECT_EQ(fastestBy([](const gpu::Tuning& tuning) { return tuning.graphs ? -200 : 100; }), gpu::Tuning{});
}

class StoredTunings : public Sandbox {
protected:
    gpu::Device device_{gpu::DeviceKind::emulator64};
    const gpu::Tuning odd_{.singleStream = true, .shapes = {5, 2, false}};
};

TEST_F(StoredTunings, ServeSystemsOfAboutTheirSize) {
    const gpu::Tuning untuned = gpu::tuningOf(device_);
    verify::storeTuning(device_, 1000, untuned);
    verify::storeTuning(device_, 3000, {});
    verify::storeTuning(device_, 1000, odd_);
    EXPECT_EQ(verify::applyTuning(device_, 6001), "");
    EXPECT_EQ(gpu::tuningOf(device_), untuned);
    EXPECT_THAT(verify::applyTuning(device_, 1700), HasSubstr("Tuned for 1000 atoms"));
    EXPECT_EQ(gpu::tuningOf(device_), odd_);
    EXPECT_THAT(verify::applyTuning(device_, 1800), HasSubstr("Tuned for 3000 atoms"));
    EXPECT_EQ(gpu::tuningOf(device_), gpu::Tuning{});
}

TEST_F(StoredTunings, ADamagedFileIsNamedAndThenReplaced) {
    verify::storeTuning(device_, 1000, {.shapes = {.fftPairsPerBlock = 3}});
    EXPECT_THAT(verify::applyTuning(device_, 1000), HasSubstr("out of range"));
    io::writeFile(verify::tuningPath(device_), "{\"version\": 2}");
    EXPECT_THAT(verify::applyTuning(device_, 1000), HasSubstr("another version"));
    io::writeFile(verify::tuningPath(device_), "{\"vers");
    EXPECT_THAT(verify::applyTuning(device_, 1000), HasSubstr("Ignoring " + verify::tuningPath(device_)));
    verify::storeTuning(device_, 1000, odd_);
    EXPECT_THAT(verify::applyTuning(device_, 1000), HasSubstr("Tuned for"));
}

TEST_F(StoredTunings, ChangeNoBitUnderReprod) {
    take("water.tpr", "water.tpr");
    const std::string run = "mdrun -backend emulator -s water.tpr -reprod -nsteps 3 -deffnm ";
    ASSERT_TRUE(succeeds(runLine(run + "plain")));
    verify::storeTuning(device_, 648, odd_);
    ASSERT_TRUE(succeeds(runLine(run + "tuned -graphs")));
    EXPECT_THAT(contentsOf("tuned.log"), HasSubstr("no graphs, a single stream, an FFT of 5 launches"));
    EXPECT_THAT(contentsOf("tuned.log"), HasSubstr("Launching with graphs, a single stream, for the flags."));
    EXPECT_TRUE(sameFiles("plain.edr", "tuned.edr"));
    EXPECT_TRUE(sameFiles("plain.gro", "tuned.gro"));
}

TEST_F(StoredTunings, ComeFromBenchAndReachMdrun) {
    take("small.tpr", "small.tpr");
    const std::string tune = "bench -tune -time 1e-6 -repeats 1 -s small.tpr -backend ";
    EXPECT_TRUE(failsWith(runLine(tune + "cpu"), "-tune needs a GPU"));
    ASSERT_TRUE(succeeds(runLine(tune + "emulator")));
    ASSERT_TRUE(succeeds(runLine("mdrun -backend emulator -deffnm small -nsteps 1")));
    EXPECT_THAT(contentsOf("small.log"), HasSubstr("Tuned for"));
}

}  // namespace
}  // namespace wavemd::test
