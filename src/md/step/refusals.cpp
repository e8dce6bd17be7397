#include <fmt/core.h>

#include <algorithm>

#include "md/atoms/slots.hpp"
#include "md/model/atom_traits.hpp"
#include "md/model/perturbation.hpp"
#include "md/step/simulation.hpp"
#include "md/update/constraints/constraint_list.hpp"
#include "md/update/coupling/coupling_state.hpp"

namespace wavemd::md {

namespace {

/// Sizes beyond which single precision, or the place of unused slots, would give wrong numbers.
void addSizesOutOfRange(const System& system, std::vector<std::string>& names) {
    constexpr double widestBox = farAway / 4;
    const Tensor& box = system.start.box;
    if (std::max({box.x.x, box.y.y, box.z.z}) > widestBox)
        names.push_back(fmt::format("a box wider than {:g} nm", widestBox));

    constexpr double shortestCutOff = 1e-4;  // r^-6 and the fourth powers in angles stay within a float's range
    if (system.settings.longestCutOff() < shortestCutOff)
        names.push_back(fmt::format("a cut-off below {:g} nm", shortestCutOff));

    constexpr double range = 1e12;  // the solver of three coupled constraints takes the third power
    const auto isOutOfRange = [&](const DistanceConstraint& c) {
        const double size = c.length * c.length * (inverseMassOf(system, c.from) + inverseMassOf(system, c.to));
        return c.length > 0 && (size < 1 / range || size > range);
    };
    if (std::ranges::any_of(ConstraintList::of(system).mobile, isOutOfRange)) {
        names.push_back(
            fmt::format("a constraint whose squared length over its reduced mass is outside {:g} to {:g} nm^2/u",
                        1 / range, range));
    }
}

void addUnsupportedDrives(const System& system, std::vector<std::string>& names) {
    const Settings& settings = system.settings;
    const DriveSettings& drive = settings.drive;
    if (drive.deforms() && settings.minimises()) names.emplace_back("deform in a minimisation");
    if (drive.deforms() && settings.thermostat.groups.size() != 1) names.emplace_back("deform with several tc-grps");
    if (drive.cosineAcceleration != 0 && settings.integrator != Integrator::leapFrog)
        names.emplace_back("cos-acceleration without integrator = md");
    if (drive.any() && !(system.start.box.z.z > 0))
        names.emplace_back("accelerations or deform in a box without a height");
    if (drive.flows() && perturbsAtoms(system.topology, Lambda::mass))
        names.emplace_back("perturbed masses with deform or cos-acceleration");
}

/// Perturbed terms are not sorted into levels.
void addUnsupportedLevels(const Settings& settings, std::vector<std::string>& names) {
    using enum SlowForce;
    const MultipleSteps& steps = settings.multipleSteps;
    if (steps.factor > 1 && settings.integrator != Integrator::leapFrog)
        names.emplace_back("mts without integrator = md");
    if (steps.factor == 1 || !settings.alchemy.perturbs()) return;
    if (steps.slows(nonbonded) || steps.slows(pair) || steps.slows(dihedral) || steps.slows(angle))
        names.emplace_back("free energy with nonbonded, pair, dihedral or angle among mts-level2-forces");
    const auto [x, y, z] = settings.electricField;
    if (!settings.walls.sides.empty() || x.amplitude != 0 || y.amplitude != 0 || z.amplitude != 0)
        names.emplace_back("free energy with mts and with walls or an electric field");
}

}  // namespace

std::vector<std::string> unsupportedDynamics(const System& system) {
    const Settings& settings = system.settings;
    const bool dynamics = !settings.minimises();
    const auto& constraints = system.topology.interactions[InteractionKind::constraint].parameters;
    std::vector<std::string> names = unsupportedPerturbations(system);
    if (std::ranges::any_of(constraints, [](const InteractionParameters& p) { return !(p[0] > 0); })) {
        names.emplace_back("flexible constraints (a constraint of length 0)");
    }
    if (settings.integrator == Integrator::velocityVerlet && settings.thermostat.kind == Thermostat::noseHoover &&
        settings.thermostat.chainLength > longestChain) {
        names.push_back(fmt::format("nh-chain-length above {}", longestChain));
    }
    if (dynamics && settings.barostat.kind == Barostat::cellRescale &&
        settings.barostat.geometry == PressureGeometry::anisotropic) {
        names.emplace_back("pcoupl = C-rescale with pcoupltype = anisotropic");
    }
    addSizesOutOfRange(system, names);
    addUnsupportedDrives(system, names);
    addUnsupportedLevels(settings, names);
    return names;
}

bool hasWholeStepForm(const System& system, bool inEnsemble) {
    const Settings& settings = system.settings;
    if (settings.integrator != Integrator::velocityVerlet || settings.barostat.kind == Barostat::parrinelloRahman)
        return false;
    const auto anneals = [](const TemperatureGroup& group) { return group.annealing != Annealing::none; };
    const auto freezes = [](const Vec3<bool>& axes) { return axes != Vec3<bool>{}; };
    const InteractionLists& lists = system.topology.interactions;
    return inEnsemble || settings.adaptsBias || settings.drive.any() ||
           !lists[InteractionKind::distanceRestraint].empty() ||
           !lists[InteractionKind::orientationRestraint].empty() || !settings.alchemy.temperatures.empty() ||
           std::ranges::any_of(settings.thermostat.groups, anneals) ||
           std::ranges::any_of(settings.frozenAxes, freezes) ||
           std::ranges::count(system.topology.particleKinds, ParticleKind::virtualSite) > 0;
}

}  // namespace wavemd::md
