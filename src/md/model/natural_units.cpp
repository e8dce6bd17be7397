#include "md/model/natural_units.hpp"

#include "md/model/pair_formulas.hpp"
#include "md/model/system.hpp"

namespace wavemd::md {

NaturalUnits naturalUnits(const System& system) {
    const Topology& topology = system.topology;
    LennardJones sum;
    for (const int type : topology.ljTypes) {
        sum.c6 += std::abs(topology.lj(type, type).c6);
        sum.c12 += std::abs(topology.lj(type, type).c12);
    }
    const bool hasSigma = sum.c6 > 0 && sum.c12 > 0;
    const double length = hasSigma ? std::pow(sum.c12 / sum.c6, 1. / 6) : system.settings.longestCutOff() / 3;

    float charge = 0;
    for (const float each : topology.charges) charge = std::max(charge, std::abs(each));
    double energy = makePairConstants<double>(system.settings).coulombScale * charge * charge / length;
    if (hasSigma) energy += 24 * sum.c6 / topology.atomCount() / std::pow(length, 6);
    for (const TemperatureGroup& group : system.settings.thermostat.groups)
        energy = std::max(energy, boltzmann * group.temperature);
    const double force = energy / length;
    constexpr double forceInWater = 1000;
    return {length, std::isnormal(force) ? force : forceInWater};
}

}  // namespace wavemd::md
