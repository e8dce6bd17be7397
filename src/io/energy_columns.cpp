#include "io/energy_columns.hpp"

#include <fmt/core.h>

#include <array>
#include <optional>

#include <numbers>
#include "io/dhdl.hpp"

#include "md/model/interaction_table.hpp"
#include "md/model/perturbation.hpp"
#include "md/model/units.hpp"

namespace wavemd::io {
namespace {

using md::EnergySample;
using md::EnergyTerm;
using md::InteractionKind;

constexpr const char* energyUnit = "kJ/mol";
constexpr double densityPerMassDensity = 1e24 / md::avogadro;  // kg/m^3 in one u/nm^3

constexpr double debyesPerChargeLength = md::elementaryCharge * 299792458 * 1e12;  // D in one e nm

/// The elements of a lower triangular matrix, as row and column, the diagonal first.
constexpr std::array<std::array<int, 2>, 6> triangleElements{{{0, 0}, {1, 1}, {2, 2}, {1, 0}, {2, 0}, {2, 1}}};
constexpr std::array axisLetters{'X', 'Y', 'Z'};

class ColumnList {
public:
    ColumnList(const md::System& system, const EnergyFileKind& kind)
        : settings_(system.settings),
          topology_(system.topology),
          kind_(kind),
          moving_(!kind.rerun && !settings_.minimises()) {}

    std::vector<EnergyColumn> build() && {
        addPotentialTerms();
        if (!kind_.rerun) addTotals();
        if (settings_.alchemy.perturbs()) addSlopes();
        if (!kind_.rerun) addConstraintDeviation();
        if (settings_.barostat.kind != md::Barostat::none || settings_.drive.deforms()) addBox();
        if (!kind_.rerun) addTensors();
        if (hasDipoleColumns(settings_)) addDipole();
        if (settings_.drive.cosineAcceleration != 0) addViscosity();
        if (topology_.energyGroups.count() > 1) addGroupPairs();
        if (!kind_.rerun) addTemperatureGroups();
        return std::move(columns_);
    }

private:
    using Reader = std::function<double(const EnergySample&)>;

    void add(std::string name, const char* unit, Reader read) {
        columns_.push_back({{std::move(name), unit}, block_, std::move(read)});
    }

    void addTermIf(bool present, const char* name, std::optional<EnergyTerm> term) {
        if (present) add(name, energyUnit, [term](const EnergySample& sample) { return term ? sample[*term] : 0; });
    }

    void addElement(const std::string& prefix, const char* unit, Tensor EnergySample::* tensor, int row, int column) {
        add(fmt::format("{}-{}{}", prefix, axisLetters[row], axisLetters[column]), unit,
            [=](const EnergySample& sample) { return (sample.*tensor)[row][column]; });
    }

    bool has(InteractionKind kind) const { return !topology_.interactions[kind].empty(); }
    bool hasPairs() const { return has(InteractionKind::pair) || has(InteractionKind::pairWithCharges); }
    bool hasTail() const { return settings_.vdw.dispersionCorrection != md::DispersionCorrection::none; }
    int boxElements() const {
        return hasShear(settings_.barostat.compressibility) || hasShear(settings_.drive.deformation) ? 6 : 3;
    }

    void addListedTerms(bool restraints) {
        for (const md::InteractionRow& row : md::interactionTable) {
            if (row.energyName == nullptr || (row.family == md::Family::restraint) != restraints) continue;
            addTermIf(has(row.kind), row.energyName, row.term);
            for (const Observable& observable : kind_.observables) {
                if (observable.kind == row.kind && has(row.kind)) columns_.push_back(observable.column);
            }
        }
    }

    /// GROMACS leaves the other type out when it decides on the term, though not when it computes it.
    bool hasConnectingConstraints() const {
        const md::InteractionList& constraints = topology_.interactions[InteractionKind::constraint];
        for (std::size_t i = 0; i < constraints.size(); ++i) {
            if (constraints.parametersOf(i)[1] == 0) return true;
        }
        return false;
    }

    void addPotentialTerms() {
        addListedTerms(false);
        addTermIf(hasPairs(), "LJ-14", EnergyTerm::lj14);
        addTermIf(hasPairs(), "Coulomb-14", EnergyTerm::coulomb14);
        addTermIf(true, "LJ (SR)", EnergyTerm::ljShortRange);
        addTermIf(hasTail(), "Disper. corr.", EnergyTerm::dispersionCorrection);
        addTermIf(true, "Coulomb (SR)", EnergyTerm::coulombShortRange);
        addTermIf(settings_.coulomb.kind == md::CoulombKind::pme, "Coul. recip.", EnergyTerm::coulombReciprocal);
        addTermIf(settings_.vdw.kind == md::VdwKind::pme, "LJ recip.", EnergyTerm::ljReciprocal);
        addListedTerms(true);
        for (const NamedTerm& own : kind_.moduleTerms) addTermIf(true, own.name, own.term);
        add("Potential", energyUnit, &EnergySample::potential);
    }

    void addTotals() {
        if (moving_) {
            add("Kinetic En.", energyUnit, &EnergySample::kinetic);
            add("Total Energy", energyUnit, totalEnergy);
            if (kind_.conservedEnergy) add("Conserved En.", energyUnit, &EnergySample::conserved);
            add("Temperature", "K", &EnergySample::temperature);
        }
        if (hasTail()) add("Pres. DC", "bar", &EnergySample::dispersionPressure);
        add("Pressure", "bar", [](const EnergySample& sample) { return trace(sample.pressure) / 3; });
    }

    void addSlopes() {
        constexpr md::PerLambda<const char*> names{
            {"dVremain/dl", "dEkin/dl", "dVcoul/dl", "dVvdw/dl", "dVbonded/dl", "dVrestraint/dl"}};
        for (const md::Lambda which : md::allLambdas) {
            if (!settings_.alchemy.separate[which] || names[which] == nullptr) continue;
            add(names[which], energyUnit, [alchemy = settings_.alchemy, which](const EnergySample& s) {
                return writtenSlope(alchemy, s.alchemy, which);
            });
        }
    }

    void addConstraintDeviation() {
        if (hasConnectingConstraints() && settings_.constraints.algorithm == md::ConstraintAlgorithm::lincs) {
            add("Constr. rmsd", "", &EnergySample::constraintRmsd);
            columns_.back().averaged = false;
        }
    }

    void addBox() {
        block_ = EnergyBlock::box;
        for (int i = 0; i < boxElements(); ++i) {
            addElement("Box", "nm", &EnergySample::box, triangleElements[i][0], triangleElements[i][1]);
            if (boxElements() == 3) columns_.back().label.name.pop_back();  // Box-X
        }
        block_ = EnergyBlock::boxDerived;
        const auto volume = [](const EnergySample& sample) { return determinant(sample.box); };
        const auto mass = [ends = md::totalMasses(topology_)](const EnergySample& s) {
            return md::mixed(ends, s.alchemy.lambdas[md::Lambda::mass]);
        };
        add("Volume", "nm^3", volume);
        add("Density", "kg/m^3", [=](const EnergySample& s) { return densityPerMassDensity * mass(s) / volume(s); });
        if (kind_.rerun || hasShear(settings_.barostat.pressure)) return;
        const double pressure = trace(settings_.barostat.pressure) / 3 / md::barPerEnergyDensity;
        add("pV", energyUnit, [=](const EnergySample& s) { return pressure * volume(s); });
        add("Enthalpy", energyUnit, [=](const EnergySample& s) { return totalEnergy(s) + pressure * volume(s); });
    }

    void addTensors() {
        block_ = EnergyBlock::virial;
        for (int i = 0; i < 9; ++i) addElement("Vir", energyUnit, &EnergySample::virial, i / 3, i % 3);
        block_ = EnergyBlock::pressure;
        for (int i = 0; i < 9; ++i) addElement("Pres", "bar", &EnergySample::pressure, i / 3, i % 3);
        block_ = EnergyBlock::other;
        // GROMACS gives a minimisation no surface tension.
        add("#Surf*SurfTen", "bar nm", [moving = moving_](const EnergySample& sample) {
            const Tensor& p = sample.pressure;
            return moving ? (p.z.z - (p.x.x + p.y.y) / 2) * sample.box.z.z : 0;
        });
        if (settings_.barostat.kind != md::Barostat::parrinelloRahman) return;
        for (int i = 0; i < boxElements(); ++i) {
            addElement("Box-Vel", "nm/ps", &EnergySample::boxVelocity, triangleElements[i][0], triangleElements[i][1]);
        }
    }

    void addDipole() {
        block_ = EnergyBlock::other;
        for (int axis = 0; axis < 3; ++axis) {
            add(fmt::format("Mu-{}", axisLetters[axis]), "D",
                [axis](const EnergySample& sample) { return debyesPerChargeLength * sample.dipole[axis]; });
        }
    }

    /// 1 / viscosity = amplitude k^2 / (acceleration density), with k = 2 pi / height.
    void addViscosity() {
        block_ = EnergyBlock::other;
        add("2CosZ*Vel-X", "nm/ps", &EnergySample::cosineAmplitude);
        const double drive = settings_.drive.cosineAcceleration * densityPerMassDensity * md::totalMasses(topology_)[0];
        add("1/Viscosity", "m s/kg", [drive](const EnergySample& sample) {
            constexpr double toSi = 1e6;  // s/m^2 in one ps/nm^2
            return toSi * sample.cosineAmplitude * std::pow(2 * std::numbers::pi / sample.box.z.z, 2) *
                   determinant(sample.box) / drive;
        });
    }

    void addGroupPairs() {
        constexpr std::array<const char*, md::groupPairTermCount> termNames{"Coul-SR", "LJ-SR", "Coul-14", "LJ-14"};
        block_ = EnergyBlock::groupPairs;
        const md::AtomGroups& groups = topology_.energyGroups;
        for (int a = 0; a < groups.count(); ++a) {
            for (int b = a; b < groups.count(); ++b) {
                const int pair = md::groupPairIndex(a, b, groups.count());
                for (int term = 0; term < (hasPairs() ? 4 : 2); ++term) {
                    add(fmt::format("{}:{}-{}", termNames[term], groups.names[a], groups.names[b]), energyUnit,
                        [=](const EnergySample& sample) { return sample.groupPairs.at(pair)[term]; });
                }
            }
        }
    }

    /// A minimisation has the groups' terms, as zeros.
    template <class Read>
    void addOfGroup(const std::string& prefix, const char* unit, int group, Read read) {
        add(fmt::format("{}-{}", prefix, topology_.temperatureGroups.names[group]), unit,
            [=, moving = moving_](const EnergySample& s) {
                return moving ? std::invoke(read, s.groups.at(group)) : 0;
            });
    }

    void addTemperatureGroups() {
        const int groups = topology_.temperatureGroups.count();
        block_ = EnergyBlock::temperatures;
        for (int group = 0; group < groups; ++group)
            addOfGroup("T", "K", group, &md::TemperatureGroupSample::temperature);
        block_ = EnergyBlock::coupling;
        const md::TemperatureCouplingSettings& thermostat = settings_.thermostat;
        for (int group = 0; group < groups && thermostat.kind != md::Thermostat::none; ++group) {
            if (thermostat.kind != md::Thermostat::noseHoover) {
                addOfGroup("Lamb", "", group, &md::TemperatureGroupSample::lambda);
            } else if (thermostat.printChainVariables) {
                addChain(group);
            }
        }
    }

    void addChain(int group) {
        const bool chained = settings_.integrator == md::Integrator::velocityVerlet;
        for (int link = 0; link < (chained ? settings_.thermostat.chainLength : 1); ++link) {
            const std::string number = chained ? fmt::format("-{}", link) : "";
            using Sample = md::TemperatureGroupSample;
            addOfGroup("Xi" + number, "1/ps", group, [link](const Sample& sample) { return sample.xi.at(link); });
            addOfGroup("vXi" + number, "1/ps", group, [link](const Sample& sample) { return sample.xiRate.at(link); });
        }
    }

    static double totalEnergy(const EnergySample& sample) { return sample.potential + sample.kinetic; }

    const md::Settings& settings_;
    const md::Topology& topology_;
    const EnergyFileKind& kind_;
    bool moving_;
    EnergyBlock block_ = EnergyBlock::main;
    std::vector<EnergyColumn> columns_;
};

}  // namespace

bool hasDipoleColumns(const md::Settings& settings) {
    return settings.coulomb.kind == md::CoulombKind::pme &&
           (settings.pme.slabCorrection || settings.pme.surfacePermittivity != 0);
}

std::vector<EnergyColumn> energyColumns(const md::System& system, const EnergyFileKind& kind) {
    return ColumnList(system, kind).build();
}

}  // namespace wavemd::io
