// Every geometry, potential, kind of group and operator of the pull code.

#include "verify/couplings.hpp"
#include "verify/pull_inputs.hpp"
#include "verify/short_run.hpp"

namespace wavemd::verify {
namespace {

using pull::Geometry, pull::Potential;

constexpr int atoms = 173;

void addGeometries(PullBuilder& pull) {
    const int a = pull.group({0.3, 0.3, 0.35});
    const int b = pull.group({0.5, 0.4, 0.5});
    const int c = pull.group({0.35, 0.6, 0.45});
    const int d = pull.group({0.4, 0.55, 0.7}, 1);
    pull.settings.groups[b].weights = {1, 0.5, 2};
    pull.coordinate(Geometry::distance, {a, b}, 0.3).rate = 5;
    pull.coordinate(Geometry::distance, {a, c}, 0.1).dimensions = {true, false, true};
    pull.coordinate(Geometry::direction, {b, c}, 0.5).rate = -4;
    pull.coordinate(Geometry::directionPeriodic, {a, b}, 2.2);
    pull.coordinate(Geometry::directionRelative, {a, b, c, d}, -0.2);
    pull.coordinate(Geometry::angle, {a, b, c, d}, 100).rate = 300;
    pull.coordinate(Geometry::angleAxis, {a, c}, 70);
    pull.coordinate(Geometry::dihedral, {a, b, b, c, c, d}, 175).rate = 1000;
    pull.coordinate(Geometry::distance, {0, d}, 0.1).origin = Double3{0.5, 0.5, 0.5} * pull.system.start.box;
    pull.coordinate(Geometry::distance, {a, b}, 0).potential = Potential::constantForce;
    for (const Potential potential : {Potential::flatBottom, Potential::flatBottomHigh}) {
        for (const double edge : {0.2, 1.1}) pull.coordinate(Geometry::distance, {b, d}, edge).potential = potential;
    }
    // These have no direction, and so no force.
    pull.coordinate(Geometry::distance, {a, a}, 0.2);
    pull.coordinate(Geometry::angle, {a, a, c, d}, 20).forceConstant = 10;
    pull.coordinate(Geometry::dihedral, {a, a, b, c, c, d}, 90).forceConstant = 10;
}

/// A GPU divides in another way by then.
void startPastFourBillionSteps(md::System& system) {
    system.settings.firstStep = std::int64_t{6} << 31;
    system.settings.startTime = -system.settings.timeStep * static_cast<double>(system.settings.firstStep);
}

void addAveragedGeometries(PullBuilder& pull) {
    addGeometries(pull);
    pull.settings.valueInterval = 2;
    pull.settings.forceInterval = 3;
    pull.settings.printCentres = true;  // in an upright box, where all back ends keep them in the same image
    pull.settings.averageValues = pull.settings.averageForces = pull.settings.referencePreviousStep = true;
}

/// x1 and x2 lie between 0.3 and 0.9 nm, with x1 the shorter.
void addExpressions(PullBuilder& pull) {
    const int a = pull.group({0.3, 0.3, 0.35}, 1);
    pull.coordinate(Geometry::distance, {a, pull.group({0.5, 0.3, 0.35}, 1)}, 0.5);
    pull.coordinate(Geometry::distance, {a, pull.group({0.3, 0.55, 0.6}, 1)}, 0.5);
    for (const char* expression :
         {"sin(x1) + cos(x2) * tan(x1)", "asin(x1) - acos(x2 / 2) / atan(x2)",
          "sin(1e10 + x1) + cos(1e10 + x2) + tan(1e10 + x1 / 9)", "asin(0.6 + x1 / 4) + acos(0.6 + x2 / 4)",
          "sinh(x1) + cosh(x2) + tanh(x1)", "asinh(x1) + acosh(1 + x2) + atanh(x1)", "log(x2) + exp(x1) + sqrt(x2)",
          "x1^x2 + atan2(x1, x2) + (-x1)^2",
          "abs(-x1) + 2 * abs(x2) + x1 * (sign(x1) + 3 * sign(-x2) + rint(x1 + 0.9))",
          "min(x1, x2) + 2 * max(x1, x2) - 0.3 * min(x2, x1) - 0.5 * max(x2, x1)",
          "(x1 < x2) + 2 * (x1 > x2) + 4 * (x1 <= x2) + 8 * (x1 >= x2) + 16 * (x1 < x1) + 32 * (x1 <= x1)",
          "(x1 == x2) + 2 * (x1 == x1) + 4 * (x1 != x2) + 8 * (x1 != x1)",
          "(x1 && x2) + 2 * (x1 && 0) + 4 * (0 && x1) + 8 * (0 || x1) + 16 * (x1 || 0) + 32 * (x1 - x1 || 0)",
          "(x1 < x2 ? x1 : sqrt(-x2)) + (x1 > x2 ? x1 : -x2)", "x3 * (1 + 20 * t)"}) {
        pull.transformation(expression);
    }
    pull.transformation("x1 - x2").potential = Potential::umbrella;
}

/// Groups that span the box, and have more members than a block spreads forces to in one round.
void addLargeGroups(PullBuilder& pull) {
    for (const double x : {0.3, 0.45, 0.6}) {
        const int from = pull.group({x, 0.4, 0.4}, atoms);
        pull::CoordinateSettings& added =
            pull.coordinate(Geometry::distance, {from, pull.group({x, 0.6, 0.6}, atoms)}, 0.1);
        added.forceConstant = 2e4;
    }
}

pull::CoordinateSettings& alongZ(pull::CoordinateSettings& coordinate) {
    coordinate.dimensions = {false, false, true};
    coordinate.direction = {0, 0, 1};
    return coordinate;
}

int cosineGroup(PullBuilder& pull, double height) {
    const int group = pull.group({0.5, 0.5, height}, 131);
    pull.settings.groups[group].referenceAtom = -1;
    return group;
}

void addWeightedGroups(PullBuilder& pull) {
    const int layer = pull.group({0.5, 0.5, 0.3}, 131);
    const int probe = pull.group({0.5, 0.5, 0.6});
    pull.settings.cylinderRadius = 0.8;
    pull.coordinate(Geometry::cylinder, {layer, probe}, 0.8).rate = 2;
    // Its members lie on both sides of two faces.
    alongZ(pull.coordinate(Geometry::cylinder, {pull.group({0.5, 0.5, 0.3}, 131), pull.group({0.02, 0.02, 0.6})}, 0.8))
        .forceConstant = 5000;
    for (const double height : {0.2, 0.8}) {
        alongZ(pull.coordinate(Geometry::direction, {cosineGroup(pull, height), probe}, 1)).forceConstant = 5000;
    }
}

/// Its atoms may overlap when constraints put their groups in place.
Input idealGas(const Tensor& shape) {
    return smoothArgon([](md::System& system) { system.topology.ljTable[0] = {}; }, shape, atoms);
}

/// Coupled constraints that move, beside an umbrella.
void addConstraints(PullBuilder& pull) {
    const int a = pull.group({0.3, 0.3, 0.35});
    const int b = pull.group({0.5, 0.4, 0.5}, 5);
    const int c = pull.group({0.4, 0.5, 0.45}, 5);
    const int d = pull.group({0.5, 0.5, 0.5}, 131);
    pull.coordinate(Geometry::distance, {a, b}, 0.6);
    pull.coordinate(Geometry::direction, {a, c}, 0.4);
    pull.coordinate(Geometry::directionPeriodic, {d, c}, -0.1);
    for (pull::CoordinateSettings& coordinate : pull.settings.coordinates) {
        coordinate.potential = Potential::constraint;
        coordinate.rate = 1;
    }
    pull.coordinate(Geometry::distance, {a, c}, 0.1).forceConstant = 1e4;
    pull.settings.constraintTolerance = 1e-7;
}

void addAveragedConstraints(PullBuilder& pull) {
    addConstraints(pull);
    pull.settings.valueInterval = 3;
    pull.settings.forceInterval = 2;
    pull.settings.averageValues = pull.settings.averageForces = true;
}

void addCosineConstraint(PullBuilder& pull) {
    const int probe = pull.group({0.5, 0.5, 0.7});
    pull::CoordinateSettings& added =
        alongZ(pull.coordinate(Geometry::direction, {cosineGroup(pull, 0.5), probe}, 0.4));
    added.potential = Potential::constraint;
    added.rate = 1;
}

}  // namespace

std::vector<Check> pullChecks() {
    const Input skewed = smoothArgon({}, md::octahedronShape, atoms);
    const Input upright = smoothArgon({}, cubeShape, atoms);
    const std::vector<std::string> potentials{"pull.locate", "pull.spread", "pull.slots"};
    const std::vector<std::string> constraints{"pull.constrain", "pull.shift", "pull.locate", "pull.slots"};
    std::vector<Check> checks{
        againstReference("pull.geometries", potentials, {pulled(skewed, addGeometries)}),
        againstReference("pull.averages", potentials,
                         {pulled(smoothArgon(startPastFourBillionSteps, cubeShape, atoms), addAveragedGeometries)}),
        againstReference("pull.expressions", potentials, {.input = pulled(upright, addExpressions), .steps = 2}),
        againstReference("pull.large", potentials, {.input = pulled(skewed, addLargeGroups), .steps = 1}),
        againstReference("pull.large.fixed-point", potentials,
                         {.input = pulled(upright, addLargeGroups), .steps = 1, .summation = fixedPoint}),
        againstReference("pull.weights", potentials,
                         {.input = pulled(upright, addWeightedGroups), .steps = 2, .summation = fixedPoint}),
        againstReference("pull.coupled-constraints", constraints,
                         {pulled(idealGas(md::octahedronShape), addAveragedConstraints)}),
        againstReference("pull.cosine-constraint", constraints,
                         {.input = pulled(idealGas(cubeShape), addCosineConstraint), .steps = 2}),
        againstReference("pull.constraint", constraints, {stored("pull-constraint")}),
        againstReference("pull.cylinder", potentials, {.input = stored("pull-cylinder"), .steps = 1}),
        withHugeForces("huge.pull", potentials, pulled(upright, addLargeGroups))};
    for (const char* name : {"pull-umbrella-3d", "pull-umbrella-2d", "pull-constraint", "pull-transformation"}) {
        checks.push_back(againstStoredEnergies(name, {}));
    }
    return checks;
}

}  // namespace wavemd::verify
