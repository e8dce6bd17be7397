#include "md/step/descent.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/error.hpp"

namespace wavemd::md {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// GROMACS's rule for the step size.
constexpr double growth = 1.2;
constexpr double shrinkage = 0.5;

// Line searches.
constexpr int conjugateMoves = 1;  // Shanno, Math. Oper. Res. 3, 244 (1978): with exact searches it is Polak-Ribiere
constexpr double flatness = 0.9;   // the share of its first slope that the energy may keep
constexpr double trust = 4;        // a move is at most this many times as long as the last
constexpr double longestMoveShare = 0.2;  // of the cut-off
constexpr int patientRounds = 4;          // after these, any lower point will do
constexpr int mostRounds = 20;

struct Point {
    double distance, slope;
};

double zeroBetween(const Point& a, const Point& b) {
    return a.distance + (b.distance - a.distance) * a.slope / (a.slope - b.slope);
}

/// Differences of energy below this may be rounding.
double noiseOf(const EnergySample& sample) {
    double sum = 0;
    for (const double term : sample.terms) sum += std::abs(term);
    return 1e-7 * sum;
}

/// About the rounding of a position, in nm. It is GROMACS's, unless the system is far smaller than atoms are.
double smallestStepOf(const Settings& settings) { return std::min(1e-6, 1e-5 * settings.longestCutOff()); }

void measureForces(const std::vector<Float3>& forces, DescentTrial& trial) {
    double largest = 0;
    double sum = 0;
    for (int atom = 0; atom < std::ssize(forces); ++atom) {
        const double raw = norm2(forces[atom].as<double>());
        const double square = std::isnan(raw) ? infinity : raw;
        sum += square;
        if (square > largest) {
            largest = square;
            trial.atomOfLargestForce = atom;
        }
    }
    trial.largestForce = std::sqrt(largest);
    trial.forceNorm = std::sqrt(sum / static_cast<double>(forces.size()));
}

}  // namespace

Descent::Descent(Stages& stages, const System& system, bool biasConstrains)
    : stages_(stages),
      system_(system),
      biasConstrains_(biasConstrains),
      stepSize_(system.settings.minimisation.stepSize),
      curvature_(system.settings.integrator == Integrator::quasiNewton ? system.settings.minimisation.corrections
                                                                       : conjugateMoves) {}

DescentTrial Descent::next() {
    DescentTrial trial{.step = trials_++, .stepSize = stepSize_, .energies = lowest_.energies};
    if (trial.step == 0) {
        evaluate(trial);
        trial.accepted = true;
    } else if (system_.settings.integrator == Integrator::steepestDescent || lowest_.energies.potential == infinity) {
        tryForces(trial);
    } else {
        searchLine(trial);
    }
    trial.evaluations = evaluations_;
    if (trial.step == 0 && !std::isfinite(trial.largestForce)) {
        throw Error(fmt::format(
            "At step 0, the force on atom {} is not finite, so the minimiser has no direction to move it in. It lies "
            "on top of another atom: move one of the two in the starting structure.",
            trial.atomOfLargestForce + 1));
    }

    if (trial.accepted) {
        stages_.keepPoint();
        lowest_ = trial;
        std::swap(lowestForces_, forces_);
    }
    if (lowest_.largestForce < system_.settings.minimisation.forceTolerance) {
        trial.outcome = DescentTrial::Outcome::converged;
    } else if (stepSize_ < smallestStepOf(system_.settings) || lowest_.largestForce == 0) {
        trial.outcome = DescentTrial::Outcome::stepTooSmall;
    }
    return trial;
}

StepReport Descent::lowestPoint() {
    stages_.returnToPoint(true);
    stages_.reportAtoms({.positions = true, .velocities = true});
    StepReport report = awaitReport(lowest_.step);
    std::swap(report.f, report.v);
    report.energies = lowest_.energies;
    return report;
}

void Descent::tryForces(DescentTrial& trial) {
    tryMove(stepSize_ / lowest_.largestForce, {}, trial);
    trial.accepted = improves(trial);
    stepSize_ *= trial.accepted ? growth : shrinkage;
}

/// Goes along the estimated way to the minimum, until the energy is lower and its slope is small enough. If that fails,
/// it tries the forces themselves before it gives up.
void Descent::searchLine(DescentTrial& trial) {
    const Settings& settings = system_.settings;
    const bool conjugate = settings.integrator == Integrator::conjugateGradients;
    const int restartInterval = settings.minimisation.restartInterval;
    if (conjugate && restartInterval > 0 && trial.step % restartInterval == 0) curvature_.forget();
    const bool guesses = curvature_.empty();
    std::vector<Float3> direction = curvature_.moveFor(lowestForces_);
    const double length = norm(std::ranges::max(direction, {}, &norm2<float>).as<double>());
    const double firstSlope = -dotOfAll(lowestForces_, direction);
    const double farthest =
        std::max(longestMoveShare * settings.longestCutOff(), settings.minimisation.stepSize) / length;
    const double noise = noiseOf(lowest_.energies);

    Point low{0, firstSlope};
    std::optional<Point> high;
    double distance = guesses ? stepSize_ / length : std::min({1., farthest, trust * stepSize_ / length});
    for (int round = 0; firstSlope < 0 && round < mostRounds; ++round) {
        tryMove(distance, direction, trial);
        const bool sound = trial.largestForce < infinity && trial.energies.potential < infinity;
        const Point here{distance, sound ? -dotOfAll(forces_, direction) : infinity};
        const double gain = lowest_.energies.potential - trial.energies.potential;
        const bool lower = sound && gain > -noise && (gain > noise || here.slope < -firstSlope);
        const bool flat = std::abs(here.slope) <= -firstSlope * flatness;
        trial.accepted = lower && (flat || round >= patientRounds || (here.slope < 0 && distance >= farthest));
        if (trial.accepted) break;
        if (lower && here.slope < 0) {
            const Point before = std::exchange(low, here);
            if (!high)
                distance = std::min(
                    {here.slope > before.slope ? zeroBetween(before, here) : infinity, trust * distance, farthest});
        } else {
            high = here;
        }
        if (!high) continue;
        // Rounding and cut-offs spoil the energies sooner than the slopes, so those choose the next point.
        const double width = high->distance - low.distance;
        distance = high->slope > 0 && high->slope < infinity
                       ? std::clamp(zeroBetween(low, *high), low.distance + width / 10, high->distance - width / 10)
                       : low.distance + width / 4;
        if (distance * length < smallestStepOf(settings)) break;
    }
    if (trial.accepted) {
        for (Float3& each : direction) each *= static_cast<float>(distance);
        curvature_.learn(std::move(direction), lowestForces_, forces_);
        trial.stepSize = distance * length;
        stepSize_ = std::max(trial.stepSize, smallestStepOf(settings));
    } else if (guesses) {
        stepSize_ = 0;
    } else {
        curvature_.forget();
        searchLine(trial);
    }
}

void Descent::tryMove(double distance, std::span<const Float3> direction, DescentTrial& trial) {
    stages_.returnToPoint(true);
    if (!direction.empty()) stages_.setVelocities(direction);
    if (biasConstrains_) stages_.noteBiasDirections();
    stages_.move({.drift = distance});
    if (biasConstrains_) stages_.constrainBias({.record = false, .stepsAhead = 0}, 0);
    stages_.placeSites(SiteChoice::all);
    if (stages_.movesSucceeded()) return evaluate(trial);
    trial.energies.potential = infinity;
    trial.largestForce = 0;
}

void Descent::evaluate(DescentTrial& trial) {
    stages_.search();
    stages_.addForces({.totals = true}, false, SiteChoice::all);
    stages_.move({.keep = 0, .kick = 1, .virialFactor = 0.5, .projects = true});
    stages_.reportAtoms({.velocities = true});
    stages_.reportBiases();
    const bool possible = evaluations_++ == 0 || stages_.movesSucceeded();
    stages_.couple({.observes = true, .measuresConstraints = true});
    stages_.reportEnergies();
    StepReport report = awaitReport(trial.step);
    trial.energies = report.energies.value();
    forces_ = std::move(report.v);
    measureForces(forces_, trial);
    if (!possible) trial.largestForce = infinity;
    if (!possible || std::isnan(trial.energies.potential)) trial.energies.potential = infinity;
}

/// The energy of a hard clash is beyond the range of the sums, and there the force has to decide.
bool Descent::improves(const DescentTrial& trial) const {
    if (!(trial.largestForce < infinity)) return false;
    if (lowest_.energies.potential < infinity) return trial.energies.potential < lowest_.energies.potential;
    return trial.largestForce > 0 && trial.largestForce < lowest_.largestForce;
}

StepReport Descent::awaitReport(std::int64_t step) {
    std::deque<StepReport> reports;
    stages_.sendReport(step);
    stages_.receiveReports(reports, true);
    return std::move(reports.back());
}

}  // namespace wavemd::md
