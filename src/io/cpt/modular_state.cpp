#include "io/cpt/modular_state.hpp"

#include <algorithm>

#include "io/cpt/layout.hpp"

namespace wavemd::io::cpt {
namespace {

/// Writes the members of a key-value tree. An object is followed by as many members as it was opened with.
class TreeWriter {
public:
    explicit TreeWriter(XdrWriter& out) : out_(out) {}

    void object(std::string_view key, int members) { head(key, 'O').integer(members); }
    /// An object whose first member is its version. `members` counts the others.
    void versioned(std::string_view key, const std::string& type, int members, int version = 0) {
        object(key, members + 1);
        integer(type + " version", version);
    }

    void integer(std::string_view key, std::int64_t value) { head(key, 'i').integer(value); }
    void integer64(std::string_view key, std::int64_t value) { head(key, 'l').integer64(value); }
    void truth(std::string_view key, bool value) { head(key, 'b').integer(value ? 1 : 0); }
    void real(std::string_view key, double value) { head(key, 'f').real(value); }
    void float64(std::string_view key, double value) { head(key, 'd').float64(value); }

    void reals(std::string_view key, std::span<const double> values) {
        head(key, 'A').integer(std::ssize(values));
        for (const double value : values) tag('f').real(value);
    }

    template <class T>
    void any(std::string_view key, const T& value) {
        if constexpr (std::is_same_v<T, bool>) {
            truth(key, value);
        } else if constexpr (std::is_same_v<T, float>) {
            real(key, value);
        } else if constexpr (std::is_same_v<T, std::vector<float>>) {
            reals(key, std::vector<double>(value.begin(), value.end()));
        } else {
            head(key, 'A').integer(std::ssize(value));
            for (const int each : value) tag('i').integer(each);
        }
    }

    void doubles(std::string_view key, std::span<const double> values) {
        head(key, 'A').integer(std::ssize(values));
        for (const double value : values) tag('d').float64(value);
    }

    void tensor(std::string_view key, const Tensor& m) {
        reals(key, std::initializer_list<double>{m.x.x, m.x.y, m.x.z, m.y.x, m.y.y, m.y.z, m.z.x, m.z.y, m.z.z});
    }

    void vectors(std::string_view key, std::span<const Float3> values) {
        head(key, 'A').integer(std::ssize(values));
        for (const Float3& value : values) {
            tag('O').integer(1);
            reals("RVec", std::initializer_list<double>{value.x, value.y, value.z});
        }
    }

private:
    XdrWriter& head(std::string_view key, char type) {
        out_.string(key);
        return tag(type);
    }

    XdrWriter& tag(char type) {
        out_.integer(type);
        return out_;
    }

    XdrWriter& out_;
};

/// GROMACS takes the energy history from the usual entries, and computes the kinetic energies anew.
void writeEnergyElement(TreeWriter& tree) {
    tree.versioned("EnergyElement", "EnergyData", 2);
    tree.versioned("energy history", "energyhistory_t", 1);
    tree.truth("useCheckpoint", false);
    tree.versioned("ekinstate", "ekinstate_t", 1);
    tree.truth("bUpToDate", false);
}

void writeAtomsElement(TreeWriter& tree, const Checkpoint& state) {
    tree.versioned("StatePropagatorData", "StatePropagatorData", 8);
    tree.tensor("previous pressure", state.previousPressure);  // for wavemd; GROMACS computes it anew
    tree.integer("numAtoms", std::ssize(state.x));
    tree.vectors("positions", state.wholeMolecules.empty() ? state.x : state.wholeMolecules);
    tree.vectors("velocities", state.v);
    tree.tensor("box", state.box);
    tree.integer("ddpCount", 0);  // this and the next two: no domain decomposition
    tree.integer("ddpCountCgGl", 0);
    tree.doubles("cgGl", {});
}

void writePullElement(TreeWriter& tree, const Checkpoint& state) {
    std::vector<double> centres;
    for (const Double3& centre : state.previousPullCentres)
        centres.insert(centres.end(), {centre.x, centre.y, centre.z});
    tree.versioned("PullElement", "PullElement", 1);
    tree.doubles("Previous step COM positions", centres);
}

void writeChainsElement(TreeWriter& tree, const Checkpoint& state, const md::Settings& settings) {
    const md::TemperatureCouplingSettings& thermostat = settings.thermostat;
    const std::size_t links = thermostat.chainLength;
    std::vector<double> positions = state.noseHooverPositions;
    std::vector<double> velocities = state.noseHooverVelocities;
    positions.resize(thermostat.groups.size() * links);
    velocities.resize(positions.size());
    // The chains move by half a period on a coupling step, and by the other half on the step after it.
    const bool halfway = (state.step - 1) % thermostat.interval == 0;

    tree.versioned("NoseHooverChainsData-System", "NoseHooverChainsData", static_cast<int>(thermostat.groups.size()));
    for (std::size_t group = 0; group < thermostat.groups.size(); ++group) {
        tree.object("T-group #" + std::to_string(group), 3);
        tree.reals("xi", std::span(positions).subspan(group * links, links));
        tree.reals("xi velocities", std::span(velocities).subspan(group * links, links));
        tree.real("Coordinate time", halfway ? thermostat.interval * settings.timeStep / 2 : 0);
    }
}

void writeScalingElement(TreeWriter& tree, const Checkpoint& state, const md::Settings& settings) {
    std::vector<double> integrals = state.thermostatIntegrals;
    integrals.resize(settings.thermostat.groups.size());
    tree.versioned("VelocityScalingTemperatureCoupling", "VRescaleThermostat", 2);
    tree.doubles("thermostat integral", integrals);
    tree.object("thermostat impl", 0);
}

void writeBarostatElement(TreeWriter& tree, const Checkpoint& state, md::Barostat kind) {
    if (kind == md::Barostat::parrinelloRahman) {
        tree.versioned("ParrinelloRahmanBarostat", "ParrinelloRahmanBarostat", 2);
        tree.tensor("box velocity", state.boxVelocity);
    } else {
        const std::string type = "FirstOrderPressureCoupling";
        tree.versioned(type + (kind == md::Barostat::berendsen ? "-Berendsen" : "-C-rescale"), type, 3);
        tree.float64("conserved energy contribution", state.barostatIntegral);
        tree.integer64("conserved energy step", state.step - 1);
    }
    tree.tensor("relative box vector", state.relativeBox);
}

void writeLambdaElement(TreeWriter& tree, const md::AlchemyState& state, bool walks) {
    tree.versioned("FreeEnergyPerturbationData", "FreeEnergyPerturbationData", walks ? 5 : 3, 1);
    tree.integer("current FEP state", state.state);
    tree.reals("lambda vector", state.lambdas.values);
    tree.truth("External lambda setting", walks);
    if (!walks) return;
    tree.integer("Requested new FEP state", state.state);
    tree.integer64("Step at which new FEP state is applied", -1);
}

void writeWalkElement(TreeWriter& tree, const md::WalkHistory& history, const md::WalkSettings& walk) {
    int members = 1;
    forWalkEntries(history, walk, [&](const char*, const auto&, bool used) { members += used ? 1 : 0; });
    tree.versioned("ExpandedEnsembleElement", "ExpandedEnsembleElement", 1);
    tree.versioned("dfhist", "df_history_t", members);
    tree.integer("nlambda", std::ssize(history.weights));
    forWalkEntries(history, walk, [&](const char* name, const auto& values, bool used) {
        if (used) tree.any(name, values);
    });
}

}  // namespace

void writeModularState(XdrWriter& out, const Checkpoint& state, const md::Settings& settings) {
    const bool hasThermostat = settings.thermostat.kind != md::Thermostat::none;
    // Beside Nose-Hoover, GROMACS runs no barostat and would refuse its element. The usual entries have that state too.
    const bool hasBarostat =
        settings.barostat.kind != md::Barostat::none && settings.thermostat.kind != md::Thermostat::noseHoover;
    const md::AlchemySettings& alchemy = settings.alchemy;
    out.integer(2 +
                std::ranges::count(
                    std::array{state.pulls, hasThermostat, hasBarostat, alchemy.perturbs(), alchemy.walks()}, true));
    TreeWriter tree(out);
    writeEnergyElement(tree);
    writeAtomsElement(tree, state);
    if (alchemy.perturbs()) writeLambdaElement(tree, state.alchemy, alchemy.walks());
    if (alchemy.walks()) writeWalkElement(tree, state.alchemy.walk, alchemy.walk);
    if (state.pulls) writePullElement(tree, state);
    if (settings.thermostat.kind == md::Thermostat::noseHoover) {
        writeChainsElement(tree, state, settings);
    } else if (hasThermostat) {
        writeScalingElement(tree, state, settings);
    }
    if (hasBarostat) writeBarostatElement(tree, state, settings.barostat.kind);
}

}  // namespace wavemd::io::cpt
