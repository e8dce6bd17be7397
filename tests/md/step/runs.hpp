#pragma once

#include <functional>
#include <vector>

#include "md/model/built_in.hpp"
#include "md/step/simulation.hpp"
#include "support/comparisons.hpp"

// Systems and runs that the tests of the step share.
namespace wavemd::test {

inline constexpr md::StepRequest everything{.energies = true, .positions = true, .velocities = true, .forces = true};

/// Takes `steps` steps, with `request` at every `interval`-th one from the first, and gives the reports.
std::vector<md::StepReport> run(md::Simulation& simulation, int steps, const md::StepRequest& request,
                                int interval = 1);

/// The same on the cpu device.
std::vector<md::StepReport> runOnCpu(const md::System& system, int steps, const md::StepRequest& request,
                                     int interval = 1);

/// The message of the Error that `action` throws, or nothing.
std::string errorOf(const std::function<void()>& action);

/// 27 waters with a reaction field, which is quick on every back end.
md::System smallWater(md::WaterModel model = md::WaterModel::rigid);

/// Atoms that do not interact, in a box of 4 nm.
md::System idealGas(int atoms);

enum class ChainBonds { stars, all, ring };

/// Eight chains with constraints at the lengths of the start: small stars, every bond, or these and a ring of five.
md::System constrainedChains(ChainBonds bonds);

void addThermostat(md::System& system, md::Thermostat kind, double couplingTime, int interval);
void addBarostat(md::System& system, md::Barostat kind, md::PressureGeometry geometry, int interval);

/// Gives the first `atoms` atoms a group of their own.
md::AtomGroups firstAndRest(const md::System& system, int atoms);

double distance(const md::StepReport& report, int i, int j);

// A position of about 1 nm gains a float's rounding at each of 7 steps, which the stiffest forces double twice.
inline constexpr double positionTolerance = 7 * 4 * 2 * floatRounding;
// Constraints turn the rounding of a position into a velocity, in steps of no less than 0.5 fs.
inline constexpr double velocityTolerance = positionTolerance / 0.0005;
// Relative to the kinetic energy, for sums of terms whose errors are those above.
inline constexpr double energyTolerance = 1e-4;

double virialTolerance(const md::System& system);
/// Atoms, box, kinetic and coupling energies and the virial, after a few steps.
void expectSameStep(const md::System& system, const md::StepReport& got, const md::StepReport& expected);

struct Moments {
    double mean = 0;
    double variance = 0;
};
Moments momentsOf(const std::vector<md::StepReport>& reports, const std::function<double(const md::EnergySample&)>& of);

}  // namespace wavemd::test
