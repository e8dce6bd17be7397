#include "io/tpr.hpp"

#include <numeric>

#include "io/files.hpp"

namespace wavemd::io {
namespace {

using md::InteractionKind;
using testing::Contains;
using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::FieldsAre;
using testing::IsEmpty;

/// The same input, from each encoding and precision. data/systems/chain.top and its .mdp hold the expected values.
class TprOfEachVersion : public testing::TestWithParam<const char*> {
protected:
    RunInput input_ = readTpr(dataFile(GetParam()));
    const md::Topology& topology_ = input_.system.topology;
    const md::Settings& settings_ = input_.system.settings;
};

INSTANTIATE_TEST_SUITE_P(Chain, TprOfEachVersion,
                         testing::Values("chain.tpr", "chain-2019.tpr", "chain-2022-double.tpr"));

struct ExpectedInteraction {
    InteractionKind kind;
    std::vector<int> atoms;  // of the first molecule, from 0
    md::InteractionParameters parameters;
};

std::vector<ExpectedInteraction> chainInteractions() {
    using enum InteractionKind;
    return {
        {bond, {0, 1}, {0.125, 100}},
        {gromosBond, {1, 2}, {0.0625, 101}},
        {morseBond, {2, 3}, {0.375, 102, 2}},
        {connection, {3, 4}},
        {harmonicPotential, {4, 5}, {0.5, 103}},
        {restraintBond, {5, 6}, {0.125, 0.25, 0.5, 104}},
        {pair, {0, 3}, {0.5, 0.25}},
        {pairWithCharges, {1, 4}, {0.5, 1, -1, 0.125, 0.0625}},
        {angle, {0, 1, 2}, {110, 105}},
        {gromosAngle, {1, 2, 3}, {-1, 106}},
        {restrictedAngle, {2, 3, 4}, {120, 107}},
        {ureyBradley, {3, 4, 5}, {100, 108, 0.25, 109}},
        {properDihedral, {0, 1, 2, 3}, {30, 110, 3}},
        {ryckaertBellemans, {1, 2, 3, 4}, {1, 2, 3, 4, 5, 6}},
        {restrictedTorsion, {2, 3, 4, 5}, {40, 111}},
        {bendingTorsion, {3, 4, 5, 6}, {112, 1, 2, 3, 4, 5}},
        {fourierDihedral, {4, 5, 6, 7}, {1, -1}},
        {improperDihedral, {0, 2, 1, 3}, {10, 113}},
        {periodicImproper, {1, 3, 2, 4}, {180, 114, 2}},
        {angleRestraint, {0, 1, 2, 3}, {50, 119, 1}},
        {angleRestraintZ, {0, 1}, {60, 120, 2}},
        {dihedralRestraint, {0, 1, 2, 3}, {70, 5, 121}},
        {constraint, {6, 7}, {0.125}},
        {site2, {8, 0, 1}, {0.25}},
        {site3, {9, 0, 1, 2}, {0.25, 0.5}},
        {site3Fd, {10, 0, 1, 2}, {0.5, 0.125}},
        {site3Fad, {11, 0, 1, 2}, {0.25, 0}},
        {site3Out, {12, 0, 1, 2}, {0.25, 0.5, 2}},
        {site4Fd, {13, 0, 1, 2, 3}, {0.25, 0.5, 0.125}},
        {site4Fdn, {14, 0, 1, 2, 3}, {0.5, 0.25, 0.125}},
        {siteN, {15, 0}, {2, 0.25}},
    };
}

TEST_P(TprOfEachVersion, GivesEachInteractionItsAtomsAndParametersInBothMolecules) {
    EXPECT_THAT(input_.unsupported, IsEmpty());
    for (ExpectedInteraction expected : chainInteractions()) {
        SCOPED_TRACE(static_cast<int>(expected.kind));
        const md::InteractionList& list = topology_.interactions[expected.kind];
        ASSERT_GE(list.size(), 2U);
        for (const std::size_t entry : {std::size_t{0}, list.size() / 2}) {
            EXPECT_TRUE(std::ranges::equal(list.atoms(entry), expected.atoms));
            EXPECT_EQ(list.parametersOf(entry), expected.parameters);
            for (int& atom : expected.atoms) atom += 16;
        }
    }
}

TEST_P(TprOfEachVersion, MergesConstraintsOfBothTypesAndBondsBetweenMolecules) {
    EXPECT_EQ(topology_.interactions[InteractionKind::constraint].size(), 4U);
    const md::InteractionList& potentials = topology_.interactions[InteractionKind::harmonicPotential];
    ASSERT_EQ(potentials.size(), 3U);
    EXPECT_TRUE(std::ranges::equal(potentials.atoms(2), std::array{0, 16}));
    EXPECT_EQ(potentials.parametersOf(2), (md::InteractionParameters{1, 122}));
}

TEST_P(TprOfEachVersion, GivesEachRestrainedAtomItsOwnReference) {
    const auto restraint = [&](InteractionKind kind, std::size_t molecule) {
        const md::InteractionParameters& values = topology_.interactions[kind].parametersOf(molecule);
        return std::vector<float>(values.begin(), values.end());
    };
    EXPECT_THAT(restraint(InteractionKind::positionRestraint, 0), ElementsAre(0.6F, 1.1F, 1.5F, 115, 116, 117));
    EXPECT_THAT(restraint(InteractionKind::positionRestraint, 1), ElementsAre(0.6F, 2.1F, 1.5F, 115, 116, 117));
    EXPECT_THAT(restraint(InteractionKind::flatBottomRestraint, 1), ElementsAre(0.7F, 2, 1.6F, 0.5, 118, 4));
}

TEST_P(TprOfEachVersion, ReadsAtomsAndExclusions) {
    ASSERT_EQ(topology_.atomCount(), 32);
    EXPECT_EQ(topology_.masses[17], 13);
    EXPECT_EQ(topology_.charges[17], -0.25);
    EXPECT_EQ(topology_.particleKinds[23], md::ParticleKind::atom);
    EXPECT_EQ(topology_.particleKinds[24], md::ParticleKind::virtualSite);
    EXPECT_EQ(static_cast<float>(topology_.lj(topology_.ljTypes[0], topology_.ljTypes[1]).c12), 4e-6F);
    EXPECT_EQ(topology_.lj(topology_.ljTypes[0], topology_.ljTypes[8]).c6, 0);
    EXPECT_EQ(topology_.pairChargeScale, 0.75);
    EXPECT_TRUE(std::ranges::equal(topology_.exclusions.of(17), std::array{16, 18}));
    EXPECT_EQ(topology_.names[topology_.labels[17].name], "A2");
    EXPECT_EQ(topology_.labels[17].residueNumber, 2);
    EXPECT_EQ(input_.system.start.x[17], (Float3{0.6F, 2.1F, 1.5F}));
}

TEST_P(TprOfEachVersion, ReadsSettings) {
    EXPECT_EQ(settings_.firstStep, 3'000'000'000);
    EXPECT_EQ(settings_.startTime, 1.5);
    EXPECT_EQ(settings_.timeStep, 0.001);
    EXPECT_EQ(settings_.seed, 7);
    EXPECT_EQ(settings_.coulomb.kind, md::CoulombKind::pme);
    EXPECT_EQ(settings_.thermostat.kind, md::Thermostat::velocityRescale);
    EXPECT_EQ(settings_.thermostat.ensemble, md::EnsembleTemperature::variable);
    EXPECT_THAT(settings_.thermostat.groups.at(0).annealingPoints, ElementsAre(FieldsAre(0, 300), FieldsAre(4, 320)));
    EXPECT_THAT(settings_.electricField.y, FieldsAre(0.5, 2, 3, 4));
    EXPECT_EQ(settings_.frozenAxes.at(topology_.freezeGroups.of(16)), (Vec3<bool>{false, true, false}));
    EXPECT_EQ(settings_.frozenAxes.at(topology_.freezeGroups.of(15)), Vec3<bool>{});
    EXPECT_THAT(input_.parameters, Contains(FieldsAre("init-step", "3000000000")));
    EXPECT_THAT(input_.parameters, Contains(FieldsAre("verlet-buffer-tolerance", "0.005")));
}

TEST_P(TprOfEachVersion, ReadsPulling) {
    const pull::Settings pulling = input_.pull.value_or(pull::Settings{});
    std::vector<int> secondMolecule(16);
    std::iota(secondMolecule.begin(), secondMolecule.end(), 16);
    ASSERT_EQ(pulling.groups.size(), 3U);
    EXPECT_THAT(pulling.groups[2], FieldsAre(ElementsAreArray(secondMolecule), IsEmpty(), 19));
    const pull::CoordinateSettings& coordinate = pulling.coordinates.at(0);
    EXPECT_THAT(coordinate.groups, ElementsAre(2, 1));
    EXPECT_EQ(coordinate.dimensions, (Vec3<bool>{false, true, true}));
    EXPECT_THAT((std::array{coordinate.initial, coordinate.rate, coordinate.forceConstant}),
                ElementsAre(0.75, 0.125, 123));
    EXPECT_TRUE(pulling.referencePreviousStep && pulling.averageForces && !pulling.averageValues);
}

TEST(Tpr, ReadsGroupsAndCmaps) {
    const md::System system = readTpr(dataFile("charmm.tpr")).system;
    const md::Topology& topology = system.topology;
    EXPECT_THAT(topology.energyGroups.names, ElementsAre("Protein", "SOL"));
    EXPECT_EQ(topology.compressedOutputGroups.of(0), 0);
    EXPECT_EQ(topology.compressedOutputGroups.of(topology.atomCount() - 1), 1);
    EXPECT_EQ(topology.interactions[InteractionKind::cmap].size(), 6U);  // the inner residues
    EXPECT_EQ(topology.cmaps.at(0).values.size(), 4U * 24 * 24);
    EXPECT_EQ(system.settings.vdw.modifier, md::Modifier::forceSwitch);
    EXPECT_EQ(system.settings.barostat.restraintCentres.size(), 2U);
}

TEST(Tpr, NamesEveryUnsupportedFeature) {
    EXPECT_THAT(readTpr(dataFile("water-refused.tpr")).unsupported, ElementsAre("IMD-group"));
    EXPECT_THAT(readTpr(dataFile("chain-refused.tpr")).unsupported,
                ElementsAre("coulombtype = P3M-AD", "rotation = yes", "swapcoords = Z",
                            "density-guided-simulation-active = true"));
}

TEST(Tpr, NamesAVersionThatIsTooOldOrTooNew) {
    const std::string bytes = contentsOf(dataFile("chain.tpr"));
    XdrReader header(asBytes(bytes), "");
    const std::string writer = header.string();
    const auto withVersion = [&, offset = bytes.size() - header.remaining() + sizeof(int)](int version) {
        return [=] { parseTpr(asBytes(withInteger(bytes, offset, version)), "md.tpr"); };
    };
    EXPECT_THAT(withVersion(100), failsSaying("md.tpr", "version 100", writer, "gmx convert-tpr"));
    EXPECT_THAT(withVersion(139), failsSaying("md.tpr", "version 139", writer, "update wavemd"));
}

}  // namespace
}  // namespace wavemd::io
