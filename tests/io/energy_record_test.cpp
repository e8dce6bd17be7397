#include "io/energy_record.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "io/companion.hpp"
#include "io/tpr.hpp"
#include "md/model/conservation.hpp"
#include "md/step/simulation.hpp"

namespace wavemd::io {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<std::string> labelsOf(const std::vector<EnergyName>& names) {
    std::vector<std::string> labels;
    labels.reserve(names.size());
    for (const EnergyName& name : names) labels.push_back(name.name + " in " + name.unit);
    return labels;
}

TEST(EnergyColumns, AreThoseOfGromacs) {
    for (const std::string stem : {WAVEMD_DATA_DIR "/water", WAVEMD_DATA_DIR "/water-nose-hoover"}) {
        const md::System system = readTpr(stem + ".tpr").system;
        const EnergyRecord record(energyColumns(system, {.conservedEnergy = md::hasConservedEnergy(system.settings)}),
                                  0);
        EXPECT_EQ(labelsOf(record.names()), labelsOf(readEdr(stem + ".edr").names));
    }
}

TEST(EnergyRecord, SumsCoverTheSamplesSinceTheLastFrameAcrossARestart) {
    const std::vector<EnergyColumn> columns{{{"Potential", "kJ/mol"}, EnergyBlock::main, &md::EnergySample::potential}};
    const auto add = [](EnergyRecord& record, std::int64_t step, double potential, bool summed) {
        record.countThrough(step);
        record.add({.potential = potential}, summed);
    };
    EnergyRecord first(columns, 0);
    add(first, 0, 7, true);
    EXPECT_EQ(first.takeFrame(0, 0, 1).steps, 1);
    add(first, 10, 1, true);
    first.countThrough(14);
    EnergyRecord second(columns, 15, first.history());
    add(second, 20, 2, true);
    add(second, 30, 6, true);
    add(second, 33, 100, false);
    const EnergyFrame frame = second.takeFrame(33, 33, 1);
    EXPECT_EQ(frame.steps, 33);
    EXPECT_EQ(frame.samples, 3);
    EXPECT_EQ(frame.terms[0].value, 100);
    EXPECT_EQ(frame.terms[0].sum, 9);
    EXPECT_DOUBLE_EQ(frame.terms[0].squaredDeviations, 4 + 1 + 9);
    EXPECT_THAT(second.averages(), ElementsAre(DoubleEq(4)));
}

TEST(Companion, RestoresTheDigitsOfItsOwnCheckpointOnly) {
    Checkpoint checkpoint{.step = 7, .box = diagonalMatrix(Double3{0.1, 0.2, 0.3}), .x = {{1, 2, 3}}};
    std::vector records{makeCompanionRecord(checkpoint)};
    records[0].sections["pull"] = "two\nlines";
    records[0].files["work file"] = {"", 12, 12, {1, 2, 255}};
    ASSERT_EQ(parseCompanion(encodeCompanion(records), "a"), records);

    checkpoint.box = checkpoint.box.as<float>().as<double>();
    Checkpoint other = checkpoint;
    other.x[0].z = 4;
    EXPECT_EQ(applyCompanion(records, other), nullptr);
    EXPECT_EQ(applyCompanion(records, checkpoint), records.data());
    EXPECT_EQ(checkpoint.box.x.x, 0.1);
}

TEST(Companion, ADamagedOrNewerFileIsRefused) {
    const auto parseWith = [](const std::string& old, const std::string& replacement) {
        std::string text = encodeCompanion(std::vector{CompanionRecord{.step = 7}});
        parseCompanion(text.replace(text.find(old), old.size(), replacement), "md.wavemd");
    };
    EXPECT_THAT([&] { parseWith("\"step\":7", "\"step\":8"); },
                ThrowsMessage<Error>(HasSubstr("md.wavemd is damaged")));
    EXPECT_THAT([&] { parseWith("]", ""); }, ThrowsMessage<Error>(HasSubstr("md.wavemd is damaged")));
    EXPECT_THAT([&] { parseWith("\"version\":1", "\"version\":2"); }, ThrowsMessage<Error>(HasSubstr("has version 2")));
}

}  // namespace
}  // namespace wavemd::io
