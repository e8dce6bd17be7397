#include "verify/tolerances.hpp"

#include <algorithm>

#include "md/model/pair_formulas.hpp"
#include "md/model/units.hpp"
#include "verify/check.hpp"

namespace wavemd::verify {
namespace {

constexpr double floatRounding = 0x1p-24;

/// The size of the force's step at the cut-offs: rounding may put a pair on either side.
double forceAtCutOff(const md::System& system) {
    const md::Settings& settings = system.settings;
    const auto constants = md::makePairConstants<double>(settings);
    const double r = settings.coulomb.cutOff;
    const double x = constants.ewaldBeta * r;
    const double screening = settings.coulomb.kind == md::CoulombKind::pme
                                 ? std::erfc(x) + 2 * std::numbers::inv_sqrtpi * x * std::exp(-x * x)
                                 : std::abs(1 - 2 * constants.fieldK * r * r * r);
    double charge = 0;
    for (const float q : system.topology.charges) charge = std::max<double>(charge, std::abs(q));
    double c6 = 0;
    for (const md::LennardJones& lj : system.topology.ljTable) c6 = std::max(c6, std::abs(lj.c6));
    if (settings.vdw.modifier == md::Modifier::forceSwitch) c6 = 0;
    return constants.coulombScale * charge * charge * screening / (r * r) + 6 * c6 / std::pow(settings.vdw.cutOff, 7);
}

}  // namespace

// Wrapping rounds a coordinate twice. Each update rounds it again, and so does each constraint, whose error also enters
// the velocity and then adds up from step to step.
double positionTolerance(const md::System& system, int steps) {
    const Tensor& box = system.start.box;
    const double extent = std::max({norm(box.x), norm(box.y), norm(box.z)});
    return floatRounding * extent * (4 + 8 * steps * std::sqrt(steps));
}

double forceTolerance(const md::System& system, std::span<const double> forces, int steps) {
    // kJ/mol/nm^2: the stiffest bonds of usual force fields. It turns an error of position into one of force.
    constexpr double stiffness = 5e5;
    // The fitted Ewald term, the fixed-point grid and sums of some 400 pairs each stay below 1e-5 of a typical force,
    // and the largest forces are 20 times that size.
    constexpr double arithmetic = 5e-4;
    constexpr double pairsAtCutOff = 2;
    return stiffness * positionTolerance(system, std::min(steps, 1)) + arithmetic * rootMeanSquare(forces) +
           pairsAtCutOff * forceAtCutOff(system);
}

// Without constraints, only the errors of the forces reach the velocities, and those of the thermostats' factors.
double freeVelocityTolerance(const md::System& system, double ofForce, std::span<const double> velocities, int steps) {
    double lightest = HUGE_VAL;
    for (const double mass : system.topology.masses) {
        if (mass > 0) lightest = std::min(lightest, mass);
    }
    constexpr double roundings = 100;  // a step, of a typical velocity
    return (steps + 1) *
           (ofForce * system.settings.timeStep / lightest + roundings * floatRounding * rootMeanSquare(velocities));
}

// A term is a difference of parts that are larger than itself. The largest is the Coulomb energy of the charges with
// their neighbours and themselves, so the tolerance follows that and the sum of all terms.
double energyTolerance(const md::System& system, std::span<const double> terms) {
    constexpr double share = 300 * floatRounding;  // of the parts; errors of the fit and the shifts do not average out
    constexpr double neighbourDistance = 0.3;
    double squaredCharges = 0;
    for (const float q : system.topology.charges) squaredCharges += q * q;
    const double coulombScale = md::makePairConstants<double>(system.settings).coulombScale;
    constexpr double leastPartOfAnAtom = 1;
    return share * (sumOfMagnitudes(terms) + coulombScale * squaredCharges / neighbourDistance +
                    leastPartOfAnAtom * system.topology.atomCount());
}

// r F is up to 12 times the energy of a pair, and a pair that crosses the cut-off moves the virial by r F / 2.
double virialTolerance(const md::System& system, std::span<const double> terms) {
    return 6 * energyTolerance(system, terms) + 2 * system.settings.coulomb.cutOff * forceAtCutOff(system);
}

}  // namespace wavemd::verify
