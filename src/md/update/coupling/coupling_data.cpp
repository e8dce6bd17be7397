#include "md/update/coupling/coupling_data.hpp"

#include <algorithm>
#include <numeric>

#include "md/atoms/atoms.hpp"
#include "md/update/coupling/thermostat.hpp"

namespace wavemd::md {
namespace {

int chainLengthOf(const Settings& settings) {
    if (settings.thermostat.kind != Thermostat::noseHoover) return 0;
    return settings.integrator == Integrator::velocityVerlet ? std::max(1, settings.thermostat.chainLength) : 1;
}

template <class T>
T valueOrZero(const std::vector<T>& values, std::size_t index) {
    return index < values.size() ? values[index] : T{};
}

template <class Real>
HeatBath<Real> makeBath(const Settings& settings, const TemperatureGroup& group, int firstPoint) {
    HeatBath<Real> bath;
    bath.degreesOfFreedom = group.degreesOfFreedom;
    bath.couplingTime = group.couplingTime;
    bath.referenceTemperature = std::max(0.0, group.temperature);
    bath.massTemperature = bath.referenceTemperature;
    if (group.annealing != Annealing::none && !group.annealingPoints.empty()) {
        bath.annealing = group.annealing;
        bath.pointCount = static_cast<int>(group.annealingPoints.size());
        const double atStart = annealedTemperature(bath, group.annealingPoints, settings.startTime);
        // A schedule that starts from 0 K would leave a Nose-Hoover thermostat without a mass.
        const auto hottest = std::ranges::max(group.annealingPoints, {}, &AnnealingPoint::temperature);
        bath.massTemperature = atStart > 0 ? atStart : hottest.temperature;
        bath.firstPoint = firstPoint;
    }
    if (settings.integrator == Integrator::stochastic) setFriction(bath, settings.timeStep);
    return bath;
}

}  // namespace

CouplingParameters couplingParameters(const System& system) {
    const Settings& settings = system.settings;
    const TemperatureCouplingSettings& thermostat = settings.thermostat;
    const bool slab = settings.periodicAxes == 2;
    return {
        .integrator = settings.integrator,
        .thermostat = thermostat.kind,
        .barostat = settings.barostat.kind,
        .geometry = settings.barostat.geometry,
        .motionRemoval = settings.motionRemoval.mode,
        .chainLength = chainLengthOf(settings),
        .periodicAxes = settings.periodicAxes,
        .motionAxes = slab && !settings.walls.sides.empty() ? 2 : 3,
        .hasPressure = !slab || settings.walls.sides.size() == 2,
        .seed = settings.seed,
        .startTime = settings.startTime,
        .timeStep = settings.timeStep,
        .thermostatPeriod = thermostat.interval * settings.timeStep,
        .barostatPeriod = settings.barostat.interval * settings.timeStep,
        .motionPeriod = settings.motionRemoval.interval * settings.timeStep,
        .barostatTime = settings.barostat.couplingTime,
        .ensembleTemperature =
            thermostat.ensemble == EnsembleTemperature::constant ? thermostat.ensembleTemperature : -1,
        .cutOff = settings.longestCutOff(),
        .pressure = settings.barostat.pressure,
        .compressibility = settings.barostat.compressibility,
        .deforms = settings.drive.deforms(),
        .deformation = settings.drive.deformation,
        .boxAtStepZero = system.start.box -
                         settings.drive.deformation * (static_cast<double>(settings.firstStep) * settings.timeStep),
        .totalMass = std::accumulate(system.topology.masses.begin(), system.topology.masses.end(), 0.0),
    };
}

std::vector<AnnealingPoint> annealingPoints(const Settings& settings) {
    std::vector<AnnealingPoint> points;
    for (const TemperatureGroup& group : settings.thermostat.groups) {
        points.insert(points.end(), group.annealingPoints.begin(), group.annealingPoints.end());
    }
    return points;
}

template <class Real>
std::vector<BulkMotion<Real>> bulkMotions(const System& system) {
    if (system.settings.motionRemoval.mode == MotionRemoval::none) return {};
    const AtomGroups& groups = system.topology.motionRemovalGroups;
    std::vector<BulkMotion<Real>> motions(groups.count());
    for (int atom = 0; atom < system.topology.atomCount(); ++atom) {
        if (groups.of(atom) >= groups.count() || system.topology.masses[atom] == 0) continue;
        motions[groups.of(atom)].mass += system.topology.masses[atom];
        ++motions[groups.of(atom)].atoms;
    }
    return motions;
}

template <class Real>
CouplingData<Real> CouplingData<Real>::from(const Settings& settings, const RunState& run) {
    const Configuration& start = run.configuration;
    const bool hasShape = start.relativeBox.y.y != 0 || settings.barostat.kind == Barostat::none;
    CouplingData data;
    data.state.box = start.box.as<Real>();
    data.state.relativeBox = (hasShape ? start.relativeBox : start.box * (1 / start.box.x.x)).as<Real>();
    data.state.boxVelocity = start.boxVelocity.as<Real>();
    data.state.previousPressure = run.previousPressure.as<Real>();
    data.state.barostatIntegral = run.barostatIntegral;
    data.state.massSlope = static_cast<Real>(run.alchemy.massSlope);
    data.state.cosineMomentum = static_cast<Real>(run.cosineMomentum);

    const std::size_t links = chainLengthOf(settings);
    int firstPoint = 0;
    for (TemperatureGroup group : settings.thermostat.groups) {
        if (!settings.alchemy.temperatures.empty() && group.temperature > 0)
            group.temperature = settings.alchemy.temperatures.at(run.alchemy.state);
        const std::size_t index = data.baths.size();
        HeatBath<Real>& bath = data.baths.emplace_back(makeBath<Real>(settings, group, firstPoint));
        firstPoint += static_cast<int>(group.annealingPoints.size());
        bath.kinetic = valueOrZero(run.halfStepKinetic, index).template as<Real>();
        bath.integral = valueOrZero(run.thermostatIntegrals, index);
        for (std::size_t link = 0; link < links; ++link) {
            bath.xi[link] = valueOrZero(run.xi, index * links + link);
            bath.xiRate[link] = valueOrZero(run.xiRate, index * links + link);
        }
    }
    return data;
}

template <class Real>
void CouplingData<Real>::saveTo(RunState& run, const Settings& settings) const {
    run.configuration.box = state.box.template as<double>();
    run.configuration.relativeBox = state.relativeBox.template as<double>();
    run.configuration.boxVelocity = state.boxVelocity.template as<double>();
    run.previousPressure = state.previousPressure.template as<double>();
    run.barostatIntegral = state.barostatIntegral;
    run.alchemy.massSlope = state.massSlope;
    run.cosineMomentum = state.cosineMomentum;
    const int links = chainLengthOf(settings);
    for (const HeatBath<Real>& bath : baths) {
        run.halfStepKinetic.push_back(bath.kinetic.template as<double>());
        run.thermostatIntegrals.push_back(bath.integral);
        run.xi.insert(run.xi.end(), bath.xi.begin(), bath.xi.begin() + links);
        run.xiRate.insert(run.xiRate.end(), bath.xiRate.begin(), bath.xiRate.begin() + links);
    }
}

template <class Real>
EnergySample CouplingData<Real>::sample(const Settings& settings, const std::vector<double>& totals,
                                        int measuredConstraints) const {
    const Observation& observed = state.observed;
    EnergySample result{.kinetic = observed.kinetic,
                        .pressure = observed.pressure,
                        .virial = observed.virial,
                        .box = observed.box,
                        .boxVelocity = state.boxVelocity.template as<double>(),
                        .constraintRmsd = std::sqrt(observed.squaredDeviation / std::max(1, measuredConstraints)) /
                                          MeasureIndex::perDeviation,
                        .cosineAmplitude = observed.cosineAmplitude};
    TotalParts parts = TotalParts::of(totals, settings.alchemy.states.size());
    result.terms = parts.energies;
    result.groupPairs = std::move(parts.groupPairs);
    result.alchemy = std::move(parts.alchemy);
    result.alchemy.linearSlopes[Lambda::mass] = observed.massSlope;
    result.alchemy.linearSlopes[Lambda::bonded] = observed.constraintSlope;
    result.potential = std::accumulate(result.terms.begin(), result.terms.end(), 0.0);
    result.conserved = result.potential + observed.kinetic + observed.couplingEnergy;

    const int links = chainLengthOf(settings);
    double degreesOfFreedom = 0;
    for (const HeatBath<Real>& bath : baths) {
        degreesOfFreedom += bath.degreesOfFreedom;
        result.groups.push_back({.temperature = bath.temperature,
                                 .referenceTemperature = bath.referenceTemperature,
                                 .lambda = bath.lambda,
                                 .xi = {bath.xi.begin(), bath.xi.begin() + links},
                                 .xiRate = {bath.xiRate.begin(), bath.xiRate.begin() + links}});
    }
    result.temperature = temperatureOf(observed.kinetic, degreesOfFreedom);
    return result;
}

template std::vector<BulkMotion<float>> bulkMotions(const System&);
template std::vector<BulkMotion<double>> bulkMotions(const System&);
template struct CouplingData<float>;
template struct CouplingData<double>;

}  // namespace wavemd::md
