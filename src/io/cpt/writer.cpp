#include "io/cpt.hpp"
#include "io/cpt/awh_history.hpp"
#include "io/cpt/layout.hpp"
#include "io/cpt/modular_state.hpp"
#include "io/xdr.hpp"

namespace wavemd::io {
namespace {

using namespace cpt;

class CheckpointWriter {
public:
    CheckpointWriter(const Checkpoint& checkpoint, const md::Settings& settings)
        : state_(checkpoint),
          settings_(settings),
          groups_(settings.thermostat.groups.size()),
          stateEntries_(stateEntriesFor(settings) |
                        (checkpoint.previousPullCentres.empty() ? 0 : bitsOf(StateEntry::previousPullCentres))) {}

    std::string encode() {
        writeHeader();
        writeState();
        if (kineticEntries() != 0) writeKinetic();
        if (energyEntries() != 0) writeEnergies(state_.energies);
        if (hasPullHistory()) writePull(state_.pull);
        forWalkEntries(state_.alchemy.walk, settings_.alchemy.walk, [&](const char*, const auto& values, bool used) {
            if (used && hasWalkSection()) writeEntry(values);
        });
        if (settings_.adaptsBias) writeAwhHistory(out_, state_.awh);
        writeOutputs();
        out_.integer(0);  // an empty tree of modules
        if (isModular()) {
            writeModularState(out_, state_, settings_);
        } else {
            out_.integer(0);
        }
        out_.integer(closingMagic);
        return out_.take();
    }

private:
    bool isModular() const {
        return settings_.integrator == md::Integrator::velocityVerlet && !state_.fullStepVelocities;
    }

    bool hasWalkSection() const { return settings_.alchemy.walks() && !isModular(); }

    unsigned walkEntries() const {
        unsigned bits = 0;
        unsigned next = 0;
        forWalkEntries(state_.alchemy.walk, settings_.alchemy.walk, [&](const char*, const auto&, bool used) {
            bits |= (used && hasWalkSection() ? 1U : 0U) << next++;
        });
        return bits;
    }

    unsigned kineticEntries() const {
        using enum KineticEntry;
        if (state_.kinetic.fullStep.empty() && (state_.kinetic.halfStep.empty() || state_.fullStepVelocities)) return 0;
        return bitsOf(count, halfStep, lambdaDerivative, cosineMomentum, fullStep, fullStepScale, halfStepScale,
                      velocityScale);
    }

    unsigned energyEntries() const {
        using enum EnergyEntry;
        const unsigned recent = state_.energies.samples > 0 ? bitsOf(squaredDeviations, sums, samples) : 0;
        const unsigned total = state_.energies.totalSamples > 0 ? bitsOf(totalSums, totalSamples) : 0;
        const unsigned dhdl =
            state_.energies.dhdl.series.empty() ? 0 : bitsOf(dhdlCount, dhdlSeries, dhdlStartTime, dhdlStartLambda);
        const unsigned all = recent | total | dhdl;
        return all == 0 && state_.energies.totalSteps == 0 ? 0 : all | bitsOf(count, steps, totalSteps);
    }

    bool hasPullHistory() const { return state_.pull.valueSamples > 0 || state_.pull.forceSamples > 0; }

    void writeHeader() {
        constexpr std::size_t longestText = 1000;
        out_.integer(openingMagic);
        // The GROMACS whose format this is, three unused texts, the program and the date.
        for (const std::string_view text :
             std::initializer_list<std::string_view>{"2026-wavemd", "", "", "", state_.writtenBy, state_.writtenAt}) {
            out_.plainString(text.substr(0, longestText));
        }
        out_.integer(newestVersion);
        out_.integer(0);       // single precision
        out_.plainString("");  // the host
        out_.integer(std::ssize(state_.x));
        out_.integer(static_cast<int>(groups_));
        out_.integer(settings_.thermostat.chainLength);
        out_.integer(0);  // barostat chains
        out_.integer(hasWalkSection() ? std::ssize(settings_.alchemy.states) : 0);
        out_.integer(integratorNumber(settings_.integrator));
        out_.integer(state_.simulationPart);
        out_.integer64(state_.step);
        out_.float64(state_.time);
        for (const int ranks : {1, 1, 1, 1, 0}) out_.integer(ranks);
        // The zeros are essential dynamics and ion swapping.
        for (const unsigned bits : {stateEntries_, kineticEntries(), energyEntries(), walkEntries(), 0U, 0U,
                                    settings_.adaptsBias ? allAwhEntries : 0U, hasPullHistory() ? allPullEntries : 0U,
                                    isModular() ? 1U : 0U}) {
            out_.integer(bits);
        }
    }

    void writeState() {
        using enum StateEntry;
        const std::size_t links = groups_ * settings_.thermostat.chainLength;
        if (contains(stateEntries_, lambdas)) writeEntry(state_.alchemy.lambdas.as<float>().values);
        writeTensors({state_.box});
        if (contains(stateEntries_, relativeBox)) writeTensors({state_.relativeBox});
        if (contains(stateEntries_, boxVelocity)) writeTensors({state_.boxVelocity});
        if (contains(stateEntries_, previousPressure)) writeTensors({state_.previousPressure});
        if (contains(stateEntries_, noseHooverPositions)) writeDoubles(filled(state_.noseHooverPositions, links));
        if (contains(stateEntries_, thermostatIntegrals)) writeDoubles(filled(state_.thermostatIntegrals, groups_));
        for (const std::vector<Float3>* vectors : {&state_.x, &state_.v}) {
            beginEntry(3 * vectors->size(), ValueType::float32);
            out_.vectors(*vectors);
        }
        if (contains(stateEntries_, distanceLack)) writeHistory(state_.distances);
        if (contains(stateEntries_, orientationLack)) writeHistory(state_.orientations);
        if (contains(stateEntries_, noseHooverVelocities)) writeDoubles(filled(state_.noseHooverVelocities, links));
        if (contains(stateEntries_, lambdaState)) writeEntry(state_.alchemy.state);
        if (contains(stateEntries_, barostatIntegral)) writeDoubles({state_.barostatIntegral});
        if (!contains(stateEntries_, previousPullCentres)) return;
        beginEntry(3 * state_.previousPullCentres.size(), ValueType::float64);
        for (const Double3& centre : state_.previousPullCentres) {
            for (int axis = 0; axis < 3; ++axis) out_.float64(centre[axis]);
        }
    }

    void writeHistory(const RestraintHistory& history) {
        writeEntry(static_cast<float>(history.lack));
        writeEntry(std::vector<float>(history.averages.begin(), history.averages.end()));
    }

    void writeKinetic() {
        writeEntry(groups_);
        out_.integer(static_cast<int>(groups_));
        writeTensors(filled(state_.kinetic.halfStep, groups_));
        writeEntry(static_cast<float>(state_.alchemy.massSlope));
        writeEntry(static_cast<float>(state_.cosineMomentum));
        out_.integer(static_cast<int>(groups_));
        writeTensors(filled(state_.kinetic.fullStep, groups_));
        for (int scale = 0; scale < 3; ++scale) writeDoubles(std::vector(groups_, 1.0));
    }

    void writeEnergies(const EnergyHistory& history) {
        writeEntry(std::max(history.sums.size(), history.totalSums.size()));
        if (history.samples > 0) {
            writeDoubles(history.squaredDeviations);
            writeDoubles(history.sums);
            out_.integer64(history.samples);
        }
        if (history.totalSamples > 0) {
            writeDoubles(history.totalSums);
            out_.integer64(history.totalSamples);
        }
        out_.integer64(history.steps);
        out_.integer64(history.totalSteps);
        if (history.dhdl.series.empty()) return;
        out_.integer(std::ssize(history.dhdl.series));
        for (const std::vector<float>& series : history.dhdl.series) writeEntry(series);
        writeDoubles({history.dhdl.startTime});
        writeDoubles({settings_.alchemy.lambda});
    }

    void writePull(const PullHistory& history) {
        const auto writeApart = [&](const Double3& vector) {
            for (int axis = 0; axis < 3; ++axis) writeDoubles({vector[axis]});
        };
        out_.integer(std::ssize(history.coordinates));
        out_.integer(std::ssize(history.groupCentres));
        out_.integer(history.valueSamples);
        out_.integer(history.forceSamples);
        for (const PullCoordinateSums& sums : history.coordinates) {
            writeDoubles({sums.reference});
            writeDoubles({sums.value});
            for (const Double3& vector : {sums.vector01, sums.vector23, sums.vector45}) writeApart(vector);
            writeDoubles({sums.force});
            writeApart(sums.cylinderCentre);
        }
        for (const Double3& centre : history.groupCentres) writeApart(centre);
    }

    void writeOutputs() {
        out_.integer(std::ssize(state_.outputs));
        for (const FileMark& mark : state_.outputs) {
            out_.plainString(mark.name);
            out_.integer64(mark.length);
            out_.integer(mark.checksumLength);
            for (const unsigned char byte : mark.md5) out_.integer(byte);
        }
    }

    template <class T>
    static std::vector<T> filled(std::vector<T> values, std::size_t size) {
        values.resize(size);
        return values;
    }

    void beginEntry(std::size_t values, ValueType type) {
        out_.integer(static_cast<std::int64_t>(values));
        out_.integer(static_cast<int>(type));
    }

    /// Integers or floats, one or several.
    template <class T>
    void writeEntry(const T& values) {
        if constexpr (std::is_arithmetic_v<T>) {
            writeEntry(std::array{values});
        } else if constexpr (std::is_floating_point_v<typename T::value_type>) {
            beginEntry(values.size(), ValueType::float32);
            for (const float value : values) out_.real(value);
        } else {
            beginEntry(values.size(), ValueType::integer);
            for (const auto value : values) out_.integer(static_cast<std::int64_t>(value));
        }
    }

    void writeDoubles(const std::vector<double>& values) {
        beginEntry(values.size(), ValueType::float64);
        for (const double value : values) out_.float64(value);
    }

    void writeTensors(const std::vector<Tensor>& tensors) {
        beginEntry(9 * tensors.size(), ValueType::float32);
        for (const Tensor& tensor : tensors) out_.tensor(tensor);
    }

    const Checkpoint& state_;
    const md::Settings& settings_;
    std::size_t groups_;
    unsigned stateEntries_;
    XdrWriter out_;
};

}  // namespace

std::string encodeCheckpoint(const Checkpoint& checkpoint, const md::Settings& settings) {
    return CheckpointWriter(checkpoint, settings).encode();
}

}  // namespace wavemd::io
