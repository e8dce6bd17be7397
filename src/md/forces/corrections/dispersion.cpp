#include "md/forces/corrections/dispersion.hpp"

#include "md/model/pair_formulas.hpp"
#include "md/model/system.hpp"

namespace wavemd::md {
namespace {

/// The mean over all pairs that are not excluded. Under LJ-PME, it is that of the c6 which the mesh misses.
LennardJones meanLj(const System& system) {
    const Topology& topology = system.topology;
    const int types = topology.ljTypeCount;
    std::vector<double> atomsOfType(types);
    std::vector<double> leftOut(topology.ljTable.size());  // ordered pairs
    for (int atom = 0; atom < topology.atomCount(); ++atom) {
        const int type = topology.ljTypes[atom];
        ++atomsOfType[type];
        ++leftOut[type * types + type];
        for (const int other : topology.exclusions.of(atom)) ++leftOut[type * types + topology.ljTypes[other]];
    }
    LennardJones sum;
    double allPairs = 0;
    for (int i = 0; i < types; ++i) {
        for (int j = 0; j < types; ++j) {
            const double pairs = atomsOfType[i] * atomsOfType[j] - leftOut[i * types + j];
            const double onMesh =
                system.settings.vdw.kind == VdwKind::pme
                    ? meshC6(topology.lj(i, i), topology.lj(j, j), system.settings.pme.ljCombinationRule)
                    : 0;
            sum.c6 += pairs * (topology.lj(i, j).c6 - onMesh);
            sum.c12 += pairs * topology.lj(i, j).c12;
            allPairs += pairs;
        }
    }
    return allPairs > 0 ? LennardJones{sum.c6 / allPairs, sum.c12 / allPairs} : LennardJones{};
}

/// The integrals over all space of what is missing from V and from r V', and the missing V at r = 0.
struct MissingLj {
    double energy, virial, atContact;
};

MissingLj integrateMissingLj(const LennardJones& lj, const Settings& settings) {
    const auto constants = makePairConstants<double>(settings);
    const auto scaledLj = ScaledLj<double>::from(lj);
    const auto missing = [&](double r) {
        const Separation<double> s{r * r, 1 / r, 1 / (r * r)};
        const PairTerm<double> full = shiftedLj(s.invR2, scaledLj, PairConstants<double>{});
        const PairTerm<double> used = modifiedLj(settings.vdw.modifier, s, scaledLj, constants);
        return PairTerm<double>{full.energy - used.energy, full.forceOverR - used.forceOverR};
    };
    const double cutOff = settings.vdw.cutOff;
    const double start = constants.inverseSwitchWidth > 0 ? constants.switchRadius : cutOff;
    const double atContact = scaledLj.six * constants.dispersion.shift - scaledLj.twelve * constants.repulsion.shift;
    const double tail3 = lj.c6 * std::pow(cutOff, -3);
    const double tail9 = lj.c12 * std::pow(cutOff, -9);
    double energy = atContact * std::pow(start, 3) / 3 + tail9 / 9 - tail3 / 3;
    double virial = 2 * tail3 - 4 * tail9 / 3;
    constexpr int slices = 4000;  // the midpoint rule is then good to 1e-8
    const double step = (cutOff - start) / slices;
    for (int slice = 0; slice < slices; ++slice) {
        const double r = start + (slice + 0.5) * step;
        const PairTerm<double> term = missing(r);
        energy += term.energy * r * r * step;
        virial -= term.forceOverR * r * r * r * r * step;
    }
    return {4 * std::numbers::pi * energy, 4 * std::numbers::pi * virial, atContact};
}

}  // namespace

DispersionTail dispersionTail(const System& system) {
    using enum DispersionCorrection;
    const DispersionCorrection kind = system.settings.vdw.dispersionCorrection;
    if (kind == none) return {};
    LennardJones mean = meanLj(system);
    if (kind == energy || kind == energyAndPressure) mean.c12 = 0;
    const MissingLj missing = integrateMissingLj(mean, system.settings);
    const double atoms = system.topology.atomCount();
    const bool withPressure = kind == energyAndPressure || kind == allEnergyAndPressure;
    return {.energyTimesVolume = atoms * atoms / 2 * missing.energy,
            .selfEnergy = -atoms / 2 * missing.atContact,
            .virialTimesVolume = withPressure ? atoms * atoms / 2 * missing.virial / 6 : 0};
}

}  // namespace wavemd::md
