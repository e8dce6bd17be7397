// Runs that must stop, with the message that names the right step, atoms and values.

#include <fmt/core.h>

#include <cctype>

#include "base/error.hpp"
#include "md/domain/crew.hpp"
#include "md/model/variants.hpp"
#include "md/step/faults.hpp"
#include "modules/assembly.hpp"
#include "verify/assortment.hpp"
#include "verify/check.hpp"
#include "verify/couplings.hpp"
#include "verify/pull_inputs.hpp"

namespace wavemd::verify {
namespace {

using md::FaultKind, md::System;

constexpr std::int64_t faultyStep = 7;

/// One step that fails.
struct FailingStep {
    Input input;
    std::function<md::Fault(const System&)> fault;  // if empty, the reference back end says what goes wrong
    bool energies = false;
    bool asDomain = false;
};

io::RunInput inputOf(const FailingStep& step) {
    io::RunInput input = step.input();
    input.system.settings.firstStep = faultyStep;
    input.system.settings.constraints.continuation = true;
    return input;
}

std::string messageOn(gpu::Device* device, const FailingStep& step) {
    const io::RunInput input = inputOf(step);
    try {
        md::Crew crew(comm::Ranks::alone(), {});
        const modules::Assembly engine(device, input,
                                       {.forces = {.searchInterval = 3}, .crew = step.asDomain ? &crew : nullptr});
        engine.simulation().advance({.energies = step.energies});
        engine.simulation().finish();
    } catch (const Error& error) {
        std::string message = error.what();
        if (message.find(fmt::format("t step {}", faultyStep)) == std::string::npos) throw;
        return message;
    }
    throw Error("A step that must fail did not.");
}

std::string expectedMessage(const FailingStep& step) {
    if (!step.fault) return messageOn(nullptr, step);
    const System system = inputOf(step).system;
    md::Fault fault = step.fault(system);
    fault.step = faultyStep;
    return md::explainFault(system, fault);
}

/// The numbers of a message, and the codes of its other characters.
Quantity quantityOf(const std::string& message) {
    constexpr double lastPrintedDigit = 1e-4;
    Quantity quantity{fmt::format("message \"{}\"", message), {}, 2 * lastPrintedDigit};
    for (const char* at = message.c_str(); *at != 0;) {
        char* end = nullptr;
        const bool isNumber = std::isdigit(*at) != 0;
        quantity.values.push_back(isNumber ? std::strtod(at, &end) : *at);
        at = isNumber ? end : at + 1;
    }
    return quantity;
}

Check failing(const std::string& name, std::vector<std::string> aims, const std::vector<FailingStep>& steps) {
    const auto messages = [steps](const auto& messageOf) {
        Results results;
        for (const FailingStep& step : steps) results.push_back(quantityOf(messageOf(step)));
        return results;
    };
    return {"fault." + name, std::move(aims),
            [=](gpu::Device& device) { return messages([&](const FailingStep& s) { return messageOn(&device, s); }); },
            [=](const gpu::DeviceProperties&) { return messages(expectedMessage); }};
}

/// The last atom that a molecule's constraints hold, or its only one.
int lastAtomOf(const System& system, Molecule kind) {
    return centreOf(system, kind) + (kind == Molecule::atom ? 0 : kind == Molecule::pair ? 1 : 2);
}

/// Throws an atom of a molecule `distance` far in one step, across its constraints.
Change throwing(Molecule kind, float distance) {
    return [=](System& system) {
        const std::vector<Float3>& x = system.start.x;
        const int centre = centreOf(system, kind);
        const Float3 across = cross(x[centre + 1] - x[centre], x[centre + 2] - x[centre]);
        system.start.v[lastAtomOf(system, kind)] =
            across * (distance / norm(across) / static_cast<float>(system.settings.timeStep));
    };
}

std::vector<FailingStep> updateFailures(const std::vector<Molecule>& kinds, bool withSites, const Change& change,
                                        bool energies) {
    std::vector<FailingStep> steps;
    for (const Molecule kind : kinds) {
        steps.push_back(
            {assortment(withSites, all({change, throwing(kind, 2)})),
             [=](const System& system) { return md::Fault{FaultKind::notFinite, {lastAtomOf(system, kind)}}; },
             energies});
        if (kind == Molecule::atom) continue;
        const auto broken = [=](const System& system) {
            const int centre = centreOf(system, kind);
            return md::Fault{FaultKind::constraint, {centre, kind == Molecule::network ? centre + 2 : centre + 1}};
        };
        steps.push_back({assortment(withSites, all({change, throwing(kind, 0.4F)})), broken, energies});
    }
    return steps;
}

void addUpdateChecks(std::vector<Check>& checks) {
    const std::vector groups{Molecule::atom, Molecule::pair, Molecule::triangle};
    checks.push_back(failing("leapfrog", {"update.leapfrog"}, updateFailures(groups, false, {}, false)));
    checks.push_back(failing("sites", {"update.leapfrog.sites"}, updateFailures(groups, true, {}, false)));
    checks.push_back(failing("general", {"update.general"},
                             updateFailures(groups, false, integratedBy(md::Integrator::stochastic), false)));
    checks.push_back(failing("virial", {"update.virial"}, updateFailures(groups, false, {}, true)));
    checks.push_back(failing("networks", {"update.networks"}, updateFailures({Molecule::network}, false, {}, false)));
}

void addGeometryChecks(std::vector<Check>& checks) {
    constexpr int atom = 17;
    const Change lose = [](System& system) { system.start.x[atom].y = 1e6F; };
    const auto lost = [](const System&) { return md::Fault{FaultKind::notFinite, {atom}}; };
    checks.push_back(failing("lost-atom", {"sort.bin"}, {{smoothArgon(lose), lost}}));
    checks.push_back(
        failing("lost-at-home", {"domain.wrap"}, {{.input = smoothArgon(lose), .fault = lost, .asDomain = true}}));

    const Change dropArm = [](System& system) {
        std::vector<int>& entry = system.topology.interactions[md::InteractionKind::site4Fdn].entries;
        entry[3] = entry[4] = entry[5] = entry[2];
    };
    const auto misplaced = [](const System& system) {
        return md::Fault{FaultKind::notFinite,
                         {system.topology.interactions[md::InteractionKind::site4Fdn].atoms(0)[0]}};
    };
    checks.push_back(failing("site", {"sites.place"}, {{assortment(true, dropArm), misplaced}}));

    std::vector<FailingStep> escapes;
    for (const bool energies : {false, true}) {
        for (const bool above : {false, true}) {
            const Change escape = [above](System& system) {
                md::addWalls(system, md::WallKind::nineThree);
                system.start.x[atom].z = above ? static_cast<float>(system.start.box.z.z) + 0.1F : -0.1F;
            };
            escapes.push_back({smoothArgon(escape, cubeShape),
                               [](const System&) { return md::Fault{FaultKind::wall, {atom}}; }, energies});
        }
    }
    checks.push_back(failing("walls", {"external.walls*"}, escapes));

    const Change tear = [](System& system) {
        system.topology.interactions[md::InteractionKind::feneBond].add({3, atom}, {0.1, 9});
    };
    checks.push_back(failing("bond", {"bonded.polymer*"}, {{smoothArgon(tear)}, {smoothArgon(tear), {}, true}}));

    const Change crush = [](System& system) { system.settings.barostat.pressure = cubeShape * 3.5e6; };
    const Change enclose = [](System& system) { md::addWalls(system, md::WallKind::nineThree); };
    checks.push_back(failing("box", {"coupling"},
                             {{smoothArgon(all({quickBarostat(1), crush}))},
                              {smoothArgon(all({enclose, quickBarostat(1), crush}), cubeShape)}}));
}

void addPullChecks(std::vector<Check>& checks) {
    using pull::Geometry;
    const auto step = [](const std::function<void(PullBuilder&)>& spoil, const Tensor& shape = cubeShape) {
        return FailingStep{pulled(smoothArgon({}, shape), [=](PullBuilder& pull) {
            const int from = pull.group({0.3, 0.3, 0.3}, 1);
            pull.coordinate(Geometry::distance, {from, pull.group({0.6, 0.3, 0.3}, 1)}, 0.4);
            spoil(pull);
        })};
    };
    const auto tooFar = [&](Geometry geometry, const std::vector<int>& groups, int shortestAxis) {
        Double3 sides{1, 1, 1};
        sides[shortestAxis] = 0.98;
        return step(
            [=](PullBuilder& pull) {
                pull.group({0.8, 0.8, 0.8}, 1);
                pull.coordinate(geometry, groups, 0);
            },
            diagonalMatrix(sides));
    };
    checks.push_back(failing(
        "pull", {"pull.locate"},
        {tooFar(Geometry::direction, {1, 3}, 0), tooFar(Geometry::angle, {1, 2, 1, 3}, 1),
         tooFar(Geometry::dihedral, {1, 2, 2, 1, 1, 3}, 2),
         step([](PullBuilder& pull) { pull.settings.coordinates[0].initial = -0.5; }),
         step([](PullBuilder& pull) { pull.coordinate(Geometry::angleAxis, {1, 2}, 181); }),
         step([](PullBuilder& pull) { pull.transformation("log(-x1)"); }),
         step([](PullBuilder& pull) { pull.transformation("sqrt(x1 - abs(x1))"); }), step([](PullBuilder& pull) {
             pull.settings.cylinderRadius = 0.01;
             pull.coordinate(Geometry::cylinder, {1, 2}, 0);
         })}));

    const auto constraint = [&](double initial, double rate) {
        return step([=](PullBuilder& pull) {
            pull.settings.coordinates[0].potential = pull::Potential::constraint;
            pull.settings.coordinates[0].initial = initial - rate * pull.system.settings.timeAt(faultyStep);
            pull.settings.coordinates[0].rate = rate;
        });
    };
    checks.push_back(failing("pull-constraint", {"pull.constrain"}, {constraint(0.1, -100), constraint(0, 0)}));
}

}  // namespace

std::vector<Check> faultChecks() {
    std::vector<Check> checks;
    for (const auto add : {addUpdateChecks, addGeometryChecks, addPullChecks}) add(checks);
    const auto strayed = [] {
        io::RunInput input = withAwh(true, 0, {{1, 2, 5, 6}, {3, 0}, {4}})();
        input.awh.value().biases[2].dimensions[0].forceConstant = 1e7;
        return input;
    };
    checks.push_back(failing("awh", {"awh.apply"}, {{strayed}}));
    return checks;
}

}  // namespace wavemd::verify
