#include "md/forces/pme/sources.hpp"

#include <array>
#include <cmath>

#include "md/model/pair_formulas.hpp"
#include "md/model/system.hpp"

namespace wavemd::md {
namespace {

/// `weightOf` takes the parameters of a type with itself.
template <class Weight>
MeshSource dispersionSource(const Topology& topology, double coupling, const Weight& weightOf) {
    std::vector<float> ofType(topology.ljTypeCount);
    for (int type = 0; type < topology.ljTypeCount; ++type) {
        ofType[type] = static_cast<float>(weightOf(topology.lj(type, type)));
    }
    MeshSource source{MeshKind::dispersion, coupling};
    for (const int type : topology.ljTypes) source.weights.push_back(ofType[type]);
    return source;
}

bool hasSigma(const LennardJones& lj) { return lj.c6 * lj.c12 != 0; }
double logSigma(const LennardJones& lj) { return std::log(lj.c12 / lj.c6) / 6; }

/// Over the atoms, weighted by c6.
double meanLogSigma(const Topology& topology) {
    double sum = 0;
    double weight = 0;
    for (const int type : topology.ljTypes) {
        const LennardJones& lj = topology.lj(type, type);
        if (!hasSigma(lj)) continue;
        sum += lj.c6 * logSigma(lj);
        weight += lj.c6;
    }
    return weight > 0 ? sum / weight : 0;
}

/// With t = ln sigma, the rule gives sqrt(c6_i c6_j) cosh^6((t_i - t_j) / 2), and that power is a sum of four terms
/// cosh k(t_i - t_j) = cosh k t_i cosh k t_j - sinh k t_i sinh k t_j. Measuring t from its mean keeps the second
/// products small, so that little cancels.
void addLorentzBerthelot(const Topology& topology, std::vector<MeshSource>& sources) {
    constexpr std::array shares{20. / 64, 30. / 64, 12. / 64, 2. / 64};
    const double mean = meanLogSigma(topology);
    for (int k = 0; k < std::ssize(shares); ++k) {
        const auto add = [&](double coupling, double (*function)(double)) {
            sources.push_back(dispersionSource(topology, coupling, [&](const LennardJones& lj) {
                return hasSigma(lj) ? std::sqrt(lj.c6) * function(k * (logSigma(lj) - mean)) : 0;
            }));
        };
        add(shares[k], [](double t) { return std::cosh(t); });
        if (k > 0) add(-shares[k], [](double t) { return std::sinh(t); });
    }
}

}  // namespace

std::vector<MeshSource> meshSources(const System& system) {
    const Settings& settings = system.settings;
    std::vector<MeshSource> sources;
    if (settings.coulomb.kind == CoulombKind::pme) {
        sources.push_back(
            {MeshKind::coulomb, makePairConstants<double>(settings).coulombScale, system.topology.charges});
    }
    if (settings.vdw.kind != VdwKind::pme) return sources;
    if (settings.pme.ljCombinationRule == MeshCombinationRule::geometric) {
        sources.push_back(
            dispersionSource(system.topology, 1, [](const LennardJones& lj) { return std::sqrt(lj.c6); }));
    } else {
        addLorentzBerthelot(system.topology, sources);
    }
    return sources;
}

}  // namespace wavemd::md
