#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "base/error.hpp"
#include "io/cpt.hpp"
#include "io/cpt/awh_history.hpp"
#include "io/cpt/layout.hpp"
#include "io/input_file.hpp"
#include "io/key_value_tree.hpp"

namespace wavemd::io {
namespace {

using namespace cpt;

class CheckpointReader {
public:
    CheckpointReader(std::span<const unsigned char> bytes, const std::string& name) : in_(bytes, name) {}

    Checkpoint read() {
        readOrigin();
        readHeader();
        readState();
        readKinetic();
        readEnergies(state_.energies);
        if (pullEntries_ != 0) readPull(state_.pull);
        unsigned bits = walkEntries_;
        forWalkEntries(state_.alchemy.walk, {}, [&](const char*, auto& values, bool) {
            if ((std::exchange(bits, bits >> 1U) & 1U) != 0) assign(values, readAnyNumbers());
        });
        in_.require(bits == 0, "the list of expanded-ensemble entries");
        if (awhEntries_ != 0) state_.awh = readAwhHistory(in_, version_);
        readOutputs();
        if (version_ >= versionWithModules && !readKeyValueTree(in_).empty()) refuse("a GROMACS module");
        if (version_ >= versionWithModularSimulator) {
            for (const TreeLeaf& leaf : readKeyValueTree(in_)) takeModularState(leaf);
        }
        in_.require(in_.integer() == closingMagic, "the closing mark");
        in_.require(state_.x.size() == atoms_ && state_.v.size() == atoms_, "the number of positions or velocities");
        in_.require(state_.box.x.x > 0 && state_.box.y.y > 0 && state_.box.z.z >= 0, "the box");
        return std::move(state_);
    }

private:
    void readOrigin() {
        if (in_.remaining() < sizeof(int) || in_.integer() != openingMagic) in_.fail("it is not a checkpoint file");
        isWavemds_ = in_.plainString().ends_with("wavemd");
        for (int i = 0; i < 3; ++i) in_.plainString();
        state_.writtenBy = in_.plainString();
        state_.writtenAt = in_.plainString();
        version_ = in_.integer();
        if (version_ < oldestVersion || version_ > newestVersion) {
            in_.fail(
                fmt::format("it has format version {}, and wavemd reads versions {} to {} (GROMACS 2019 to 2026). Pass "
                            "it to gmx grompp -t to start a new run from it",
                            version_, oldestVersion, newestVersion));
        }
        state_.origin.doublePrecision = in_.boolean();
        in_.plainString();
    }

    void readHeader() {
        constexpr std::int64_t mostSteps = std::int64_t{1} << 62;
        constexpr std::size_t mostParts = 1'000'000'000;
        atoms_ = in_.count(6 * sizeof(float));
        state_.origin.temperatureGroups = in_.count(1);
        in_.skipIntegers(3);
        state_.origin.integrator = in_.integer();
        state_.simulationPart = in_.index(mostParts, "the simulation part");
        state_.step = in_.integer64();
        state_.time = in_.float64();
        in_.require(state_.step > -mostSteps && state_.step < mostSteps && std::isfinite(state_.time),
                    "the step or time");
        in_.skipIntegers(5);  // the ranks
        state_.origin.stateEntries = in_.integer();
        kineticEntries_ = in_.integer();
        energyEntries_ = in_.integer();
        walkEntries_ = in_.integer();
        for (const char* feature : {"essential dynamics", "ion swapping"}) {
            if (in_.integer() != 0) refuse(feature);
        }
        awhEntries_ = in_.integer();
        in_.require(awhEntries_ == 0 || awhEntries_ == allAwhEntries, "the list of AWH's entries");
        pullEntries_ = in_.integer();
        in_.require(pullEntries_ == 0 || pullEntries_ == allPullEntries, "the list of pull entries");
        state_.origin.modularSimulator = version_ >= versionWithModularSimulator && in_.boolean();
        state_.fullStepVelocities = state_.origin.integrator == integratorNumber(md::Integrator::velocityVerlet) &&
                                    !state_.origin.modularSimulator;
    }

    void readState() {
        for (unsigned bits = state_.origin.stateEntries; bits != 0; bits &= bits - 1) {
            switch (static_cast<StateEntry>(std::countr_zero(bits))) {
                case StateEntry::lambdas: takeLambdas(readNumbers()); break;
                case StateEntry::lambdaState: assign(state_.alchemy.state, readAnyNumbers()); break;
                case StateEntry::box: state_.box = tensorOf(readNumbers()); break;
                case StateEntry::relativeBox: state_.relativeBox = tensorOf(readNumbers()); break;
                case StateEntry::boxVelocity: state_.boxVelocity = tensorOf(readNumbers()); break;
                case StateEntry::previousPressure: state_.previousPressure = tensorOf(readNumbers()); break;
                case StateEntry::noseHooverPositions: state_.noseHooverPositions = readNumbers(); break;
                case StateEntry::thermostatIntegrals: state_.thermostatIntegrals = readNumbers(); break;
                case StateEntry::x: state_.x = in_.vectors(beginReals() / 3); break;
                case StateEntry::v: state_.v = in_.vectors(beginReals() / 3); break;
                case StateEntry::noseHooverVelocities: state_.noseHooverVelocities = readNumbers(); break;
                case StateEntry::barostatIntegral: state_.barostatIntegral = readNumber(); break;
                case StateEntry::previousPullCentres:
                    state_.previousPullCentres = centresOf(readUncheckedNumbers());
                    break;
                case StateEntry::distanceLack: state_.distances.lack = readNumber(); break;
                case StateEntry::distanceAverages: state_.distances.averages = readNumbers(); break;
                case StateEntry::orientationLack: state_.orientations.lack = readNumber(); break;
                case StateEntry::orientationAverages: state_.orientations.averages = readNumbers(); break;
                default: refuse("MTTK");
            }
        }
    }

    void readKinetic() {
        for (unsigned bits = kineticEntries_; bits != 0; bits &= bits - 1) {
            switch (static_cast<KineticEntry>(std::countr_zero(bits))) {
                case KineticEntry::count: in_.skipIntegers(3); break;
                case KineticEntry::halfStep: state_.kinetic.halfStep = readGroupTensors(); break;
                case KineticEntry::fullStep: state_.kinetic.fullStep = readGroupTensors(); break;
                case KineticEntry::lambdaDerivative: state_.alchemy.massSlope = readNumber(); break;
                case KineticEntry::cosineMomentum: state_.cosineMomentum = readNumber(); break;
                case KineticEntry::oldHalfStep: readGroupTensors(); break;
                default: readNumbers();
            }
        }
    }

    void readEnergies(EnergyHistory& history) {
        for (unsigned bits = energyEntries_; bits != 0; bits &= bits - 1) {
            switch (static_cast<EnergyEntry>(std::countr_zero(bits))) {
                case EnergyEntry::count: in_.skipIntegers(3); break;
                case EnergyEntry::squaredDeviations: history.squaredDeviations = readNumbers(); break;
                case EnergyEntry::sums: history.sums = readNumbers(); break;
                case EnergyEntry::samples: history.samples = in_.integer64(); break;
                case EnergyEntry::totalSums: history.totalSums = readNumbers(); break;
                case EnergyEntry::totalSamples: history.totalSamples = in_.integer64(); break;
                case EnergyEntry::steps: history.steps = in_.integer64(); break;
                case EnergyEntry::totalSteps: history.totalSteps = in_.integer64(); break;
                case EnergyEntry::dhdlCount: history.dhdl.series.resize(in_.count(2 * sizeof(int))); break;
                case EnergyEntry::dhdlSeries:
                    for (std::vector<float>& series : history.dhdl.series) assign(series, readUncheckedNumbers());
                    break;
                case EnergyEntry::dhdlStartTime: history.dhdl.startTime = readNumber(); break;
                case EnergyEntry::dhdlStartLambda: readNumber(); break;
                default: refuse("a newer GROMACS");
            }
        }
        in_.require(std::min({history.samples, history.totalSamples, history.steps, history.totalSteps}) >= 0 &&
                        history.sums.size() == history.squaredDeviations.size(),
                    "the energy history");
    }

    void readPull(PullHistory& history) {
        constexpr std::size_t numberSize = 16;
        const auto readApart = [&] { return Double3{readNumber(), readNumber(), readNumber()}; };
        history.coordinates.resize(in_.count(15 * numberSize));
        history.groupCentres.resize(in_.count(3 * numberSize));
        history.valueSamples = in_.integer();
        history.forceSamples = in_.integer();
        in_.require(history.valueSamples >= 0 && history.forceSamples >= 0, "the pull history");
        for (PullCoordinateSums& sums : history.coordinates) {
            sums = {readNumber(), readNumber(), readApart(), readApart(), readApart(), readNumber(), readApart()};
        }
        for (Double3& centre : history.groupCentres) centre = readApart();
    }

    void readOutputs() {
        constexpr std::size_t smallestMark = 80;
        state_.outputs.resize(in_.count(smallestMark));
        for (FileMark& mark : state_.outputs) {
            mark = {in_.plainString(), in_.integer64(), in_.integer()};
            for (unsigned char& byte : mark.md5) byte = in_.byte();
        }
    }

    /// GROMACS runs md-vv in its modular simulator. That keeps its state in a tree, and leaves the usual entries stale.
    void takeModularState(const TreeLeaf& leaf) {
        const std::vector<double>& numbers = leaf.numbers;
        if (leaf.path == "/PullElement/Previous step COM positions") {
            state_.previousPullCentres = centresOf(numbers);
            return;
        }
        in_.require(std::ranges::all_of(numbers, [](double value) { return std::isfinite(static_cast<float>(value)); }),
                    "a number");
        const auto isNamed = [&](std::string_view element, std::string_view key) {
            return leaf.path.starts_with(element) && leaf.path.ends_with(key);
        };
        const auto appendTo = [&](std::vector<double>& values) {
            if (isWavemds_) return;  // its usual entries are current, and more precise
            if (leaf.path.find("#0/") != std::string::npos) values.clear();  // the first group
            values.insert(values.end(), numbers.begin(), numbers.end());
        };
        if (isNamed("/StatePropagatorData/positions", "/RVec") && !isWavemds_)
            takeModularVector(numbers, positionsTaken_, state_.x);
        if (isNamed("/StatePropagatorData/velocities", "/RVec")) takeModularVector(numbers, velocitiesTaken_, state_.v);
        if (isNamed("/StatePropagatorData", "/box")) state_.box = tensorOf(numbers);
        if (isNamed("/", "/relative box vector")) state_.relativeBox = tensorOf(numbers);
        if (isNamed("/", "/previous pressure")) state_.previousPressure = tensorOf(numbers);
        if (isNamed("/ParrinelloRahman", "/box velocity")) state_.boxVelocity = tensorOf(numbers);
        if (isNamed("/FirstOrderPressure", "/conserved energy contribution"))
            state_.barostatIntegral = onlyOne(numbers);
        if (isNamed("/VelocityScaling", "/thermostat integral")) state_.thermostatIntegrals = numbers;
        if (isNamed("/VelocityScaling", "/xi")) state_.noseHooverPositions = numbers;
        if (isNamed("/VelocityScaling", "/xi velocities")) state_.noseHooverVelocities = numbers;
        if (isNamed("/NoseHooverChains", "/xi")) appendTo(state_.noseHooverPositions);
        if (isNamed("/NoseHooverChains", "/xi velocities")) appendTo(state_.noseHooverVelocities);
        if (isNamed("/FreeEnergy", "/lambda vector")) takeLambdas(numbers);
        if (isNamed("/FreeEnergy", "/current FEP state")) assign(state_.alchemy.state, numbers);
        if (isNamed("/FreeEnergy", "/Requested new FEP state")) assign(requestedState_, numbers);
        if (isNamed("/FreeEnergy", "state is applied") && onlyOne(numbers) == static_cast<double>(state_.step))
            state_.alchemy.state = requestedState_;
        if (!leaf.path.starts_with("/ExpandedEnsemble")) return;
        forWalkEntries(state_.alchemy.walk, {}, [&](const std::string& name, auto& values, bool) {
            if (leaf.path.ends_with('/' + name)) assign(values, numbers);
        });
    }

    void takeLambdas(const std::vector<double>& numbers) {
        in_.require(numbers.size() == md::lambdaCount, "the length of an entry");
        std::ranges::copy(numbers, state_.alchemy.lambdas.values.begin());
    }

    template <class T>
    void assign(T& to, const std::vector<double>& numbers) const {
        if constexpr (std::is_arithmetic_v<T>) {
            const double number = onlyOne(numbers);
            in_.require(std::is_floating_point_v<T> || std::abs(number) <= INT32_MAX, "a number");
            to = static_cast<T>(number);
        } else {
            to.resize(numbers.size());
            for (std::size_t k = 0; k < numbers.size(); ++k) assign(to[k], {numbers[k]});
        }
    }

    /// An entry of integers or of reals.
    std::vector<double> readAnyNumbers() {
        const int count = in_.count(sizeof(int));
        const auto type = static_cast<ValueType>(in_.index(3, "the type of an entry"));
        in_.setDoublePrecision(type == ValueType::float64);
        if (type != ValueType::integer) return in_.reals(count);
        const std::vector<int> integers = in_.integers(count);
        return {integers.begin(), integers.end()};
    }

    void takeModularVector(const std::vector<double>& numbers, std::size_t& taken, std::vector<Float3>& vectors) const {
        in_.require(numbers.size() == 3 && taken < vectors.size(), "the number of positions or velocities");
        vectors[taken++] = Double3{numbers[0], numbers[1], numbers[2]}.as<float>();
    }

    /// Reads the head of an entry of reals, and returns their number.
    int beginReals() {
        const int count = in_.count(sizeof(float));
        const auto type = static_cast<ValueType>(in_.integer());
        in_.require(type == ValueType::float32 || type == ValueType::float64, "the type of an entry");
        in_.setDoublePrecision(type == ValueType::float64);
        return count;
    }

    std::vector<double> readNumbers() { return in_.reals(beginReals()); }
    double readNumber() { return onlyOne(readNumbers()); }

    std::vector<double> readUncheckedNumbers() {
        std::vector<double> numbers(beginReals());
        for (double& number : numbers) number = in_.real();
        return numbers;
    }

    /// GROMACS stores NaN for a group that no coordinate uses. It reads as zero.
    std::vector<Double3> centresOf(std::vector<double> numbers) const {
        std::ranges::replace_if(numbers, [](double value) { return !std::isfinite(value); }, 0);
        return vectorsOf(numbers);
    }

    std::vector<Tensor> readGroupTensors() {
        in_.skipIntegers(1);
        in_.require(beginReals() == std::int64_t{9} * state_.origin.temperatureGroups,
                    "the number of kinetic energies");
        std::vector<Tensor> tensors(state_.origin.temperatureGroups);
        for (Tensor& tensor : tensors) tensor = tensorOf(in_.reals(9));
        return tensors;
    }

    double onlyOne(const std::vector<double>& numbers) const {
        in_.require(numbers.size() == 1, "the length of an entry");
        return numbers[0];
    }

    std::vector<Double3> vectorsOf(const std::vector<double>& numbers) const {
        in_.require(numbers.size() % 3 == 0, "the length of an entry");
        std::vector<Double3> vectors;
        for (std::size_t i = 0; i < numbers.size(); i += 3)
            vectors.push_back({numbers[i], numbers[i + 1], numbers[i + 2]});
        return vectors;
    }

    Tensor tensorOf(const std::vector<double>& numbers) const {
        const std::vector<Double3> rows = vectorsOf(numbers);
        in_.require(rows.size() == 3, "the length of an entry");
        return {rows[0], rows[1], rows[2]};
    }

    [[noreturn]] void refuse(const std::string& feature) const {
        in_.fail("it is damaged, or it holds the state of " + feature + ", which wavemd lacks");
    }

    XdrReader in_;
    Checkpoint state_;
    bool isWavemds_ = false;
    int version_ = 0;
    std::size_t atoms_ = 0;
    unsigned kineticEntries_ = 0;
    unsigned energyEntries_ = 0;
    unsigned pullEntries_ = 0;
    unsigned walkEntries_ = 0;
    unsigned awhEntries_ = 0;
    int requestedState_ = 0;
    std::size_t positionsTaken_ = 0;
    std::size_t velocitiesTaken_ = 0;
};

std::string differenceInLambdas(const Checkpoint& checkpoint, const md::AlchemySettings& alchemy) {
    const md::AlchemyState& state = checkpoint.alchemy;
    if (contains(checkpoint.origin.stateEntries, StateEntry::lambdas) != alchemy.hasLambdas())
        return "only one of the two has free energy";
    if (alchemy.steered && state.state >= 0 && state.state < std::ssize(alchemy.states)) return "";
    if (!alchemy.walks()) {
        return !alchemy.hasLambdas() || state.state == alchemy.state
                   ? ""
                   : fmt::format("it is in lambda state {}, and the .tpr in {}", state.state, alchemy.state);
    }
    const std::size_t count = alchemy.states.size();
    bool fits = state.state >= 0 && state.state < std::ssize(alchemy.states);
    forWalkEntries(state.walk, alchemy.walk, [&](std::string_view name, const auto& values, bool used) {
        if constexpr (requires { values.size(); }) {
            const bool isMatrix = name.starts_with("accum") || name.starts_with("Tij");
            fits = fits && (!used || values.size() == (isMatrix ? count * count : count));
        }
    });
    return fits ? "" : "its expanded ensemble has other states or another lmc-stats";
}

/// What keeps a checkpoint from continuing a run with these settings, or nothing.
std::string differenceBetween(const Checkpoint& checkpoint, const md::Settings& settings, int atomCount) {
    const Checkpoint::Origin& origin = checkpoint.origin;
    const std::size_t groups = settings.thermostat.groups.size();
    if (std::ssize(checkpoint.x) != atomCount)
        return fmt::format("it has {} atoms, and the .tpr has {}", checkpoint.x.size(), atomCount);
    if (origin.temperatureGroups != static_cast<int>(groups))
        return fmt::format("it has {} tc-grps, and the .tpr has {}", origin.temperatureGroups, groups);
    if (origin.integrator != integratorNumber(settings.integrator)) return "its integrator differs";

    if (std::string difference = differenceInLambdas(checkpoint, settings.alchemy); !difference.empty())
        return difference;

    if (checkpoint.awh.biases.empty() == settings.adaptsBias) return "only one of the two has AWH";

    const unsigned expected = stateEntriesFor(settings);
    const unsigned optional = bitsOf(StateEntry::previousPullCentres);
    if (((origin.stateEntries ^ expected) & ~optional) != 0)
        return "its temperature or pressure coupling differs, or its time averaging";
    const std::size_t links =
        contains(expected, StateEntry::noseHooverPositions) ? groups * settings.thermostat.chainLength : 0;
    if (checkpoint.noseHooverPositions.size() != links || checkpoint.noseHooverVelocities.size() != links)
        return "its nh-chain-length differs";
    if (contains(expected, StateEntry::thermostatIntegrals) && checkpoint.thermostatIntegrals.size() != groups)
        return "its thermostat's state has another length";
    return {};
}

}  // namespace

Checkpoint parseCheckpoint(std::span<const unsigned char> bytes, const std::string& name) {
    return CheckpointReader(bytes, name).read();
}

Checkpoint readCheckpoint(const std::string& path) { return parseCheckpoint(InputFile(path).bytes(), path); }

void requireSameRun(const Checkpoint& checkpoint, const std::string& name, const md::Settings& settings,
                    int atomCount) {
    const std::string difference = differenceBetween(checkpoint, settings, atomCount);
    if (difference.empty()) return;
    throw Error(
        fmt::format("The checkpoint {0} is of another run: {1}. To change the settings, make a new .tpr with gmx "
                    "grompp -t {0}, and run it without -cpi.",
                    name, difference));
}

}  // namespace wavemd::io
