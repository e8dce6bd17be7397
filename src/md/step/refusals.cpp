#include <fmt/core.h>

#include <algorithm>

#include "md/step/simulation.hpp"
#include "md/update/coupling/coupling_state.hpp"

namespace wavemd::md {

std::vector<std::string> unsupportedDynamics(const System& system) {
    const Settings& settings = system.settings;
    const bool dynamics = settings.integrator != Integrator::steepestDescent;
    const auto& constraints = system.topology.interactions[InteractionKind::constraint].parameters;
    std::vector<std::string> names;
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
    return names;
}

}  // namespace wavemd::md
