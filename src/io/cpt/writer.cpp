#include "io/cpt.hpp"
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
        return (recent | total) == 0 && state_.energies.totalSteps == 0
                   ? 0
                   : recent | total | bitsOf(count, steps, totalSteps);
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
        out_.integer(0);  // lambda states
        out_.integer(integratorNumber(settings_.integrator));
        out_.integer(state_.simulationPart);
        out_.integer64(state_.step);
        out_.float64(state_.time);
        for (const int ranks : {1, 1, 1, 1, 0}) out_.integer(ranks);
        // The zeros are free energy, essential dynamics, ion swapping and AWH.
        for (const unsigned bits : {stateEntries_, kineticEntries(), energyEntries(), 0U, 0U, 0U, 0U,
                                    hasPullHistory() ? allPullEntries : 0U, isModular() ? 1U : 0U}) {
            out_.integer(bits);
        }
    }

    void writeState() {
        using enum StateEntry;
        const std::size_t links = groups_ * settings_.thermostat.chainLength;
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
        if (contains(stateEntries_, noseHooverVelocities)) writeDoubles(filled(state_.noseHooverVelocities, links));
        if (contains(stateEntries_, barostatIntegral)) writeDoubles({state_.barostatIntegral});
        if (!contains(stateEntries_, previousPullCentres)) return;
        beginEntry(3 * state_.previousPullCentres.size(), ValueType::float64);
        for (const Double3& centre : state_.previousPullCentres) {
            for (int axis = 0; axis < 3; ++axis) out_.float64(centre[axis]);
        }
    }

    void writeKinetic() {
        writeInteger(groups_);
        out_.integer(static_cast<int>(groups_));
        writeTensors(filled(state_.kinetic.halfStep, groups_));
        for (int unused = 0; unused < 2; ++unused) {
            beginEntry(1, ValueType::float32);
            out_.real(0);
        }
        out_.integer(static_cast<int>(groups_));
        writeTensors(filled(state_.kinetic.fullStep, groups_));
        for (int scale = 0; scale < 3; ++scale) writeDoubles(std::vector(groups_, 1.0));
    }

    void writeEnergies(const EnergyHistory& history) {
        writeInteger(std::max(history.sums.size(), history.totalSums.size()));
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

    void writeInteger(std::size_t value) {
        beginEntry(1, ValueType::integer);
        out_.integer(static_cast<std::int64_t>(value));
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
