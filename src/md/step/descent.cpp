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
      stepSize_(system.settings.minimisation.stepSize) {}

DescentTrial Descent::next() {
    DescentTrial trial{.step = trials_++, .stepSize = stepSize_, .energies = lowest_.energies};
    if (trial.step == 0 || moveDownhill()) {
        evaluate(trial);
    } else {
        trial.energies.potential = infinity;
    }
    if (trial.step == 0 && !std::isfinite(trial.largestForce)) {
        throw Error(fmt::format(
            "At step 0, the force on atom {} is not finite, so the minimiser has no direction to move it in. It lies "
            "on top of another atom: move one of the two in the starting structure.",
            trial.atomOfLargestForce + 1));
    }

    trial.accepted = trial.step == 0 || improves(trial);
    if (trial.step > 0) stepSize_ *= trial.accepted ? growth : shrinkage;
    if (trial.accepted) {
        stages_.keepPoint();
        lowest_ = trial;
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

bool Descent::moveDownhill() {
    stages_.returnToPoint(true);
    if (biasConstrains_) stages_.noteBiasDirections();
    stages_.move({.drift = stepSize_ / lowest_.largestForce});
    if (biasConstrains_) stages_.constrainBias({.record = false, .stepsAhead = 0}, 0);
    stages_.placeSites(SiteChoice::all);
    return stages_.movesSucceeded();
}

void Descent::evaluate(DescentTrial& trial) {
    stages_.search();
    stages_.addForces({.totals = true}, false, SiteChoice::all);
    stages_.move({.keep = 0, .kick = 1, .virialFactor = 0.5, .projects = true});
    stages_.reportAtoms({.velocities = true});
    stages_.couple({.observes = true, .measuresConstraints = true});
    stages_.reportEnergies();
    const StepReport report = awaitReport(trial.step);
    trial.energies = report.energies.value();
    if (std::isnan(trial.energies.potential)) trial.energies.potential = infinity;
    measureForces(report.v, trial);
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
