#include "md/neighbours/verlet_buffer.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "md/model/box.hpp"
#include "md/model/energy_terms.hpp"
#include "md/model/pair_formulas.hpp"
#include "md/model/system.hpp"
#include "md/neighbours/mobility.hpp"

// Atoms fly freely, so the distance of a pair changes by a Gaussian amount. A pair that the list lacks and that ends a
// depth d inside the cut-off leaves out the series sum of t[n] d^n / n!. Its mean over all such pairs is analytic.
namespace wavemd::md {
namespace {

using Series = std::array<double, 4>;

double product(const Series& a, const Series& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]; }

/// 0, -V', V'' and -V''' at the cut-off.
template <class Potential>
Series seriesAt(double cutOff, const Potential& potential) {
    const double step = 1e-4 * cutOff;
    const auto force = [&](double r) {
        return potential(Separation<double>{r * r, 1 / r, 1 / (r * r)}).forceOverR * r;
    };
    const double inside = force(cutOff - step);
    const double outside = force(cutOff + step);
    return {0, force(cutOff), (inside - outside) / (2 * step), (inside + outside - 2 * force(cutOff)) / (step * step)};
}

Series ljSeries(const Settings& settings, const LennardJones& lj) {
    const auto c = makePairConstants<double>(settings);
    return seriesAt(settings.vdw.cutOff, [&](const Separation<double>& s) {
        PairTerm<double> term = modifiedLj(settings.vdw.modifier, s, ScaledLj<double>::from(lj), c);
        term.forceOverR += lj.c6 * ljMeshPart(s.r2, c.ljBeta).forceOverR;
        return term;
    });
}

/// For unit charges, to second order as in the published estimate.
Series coulombSeries(const Settings& settings) {
    const auto c = makePairConstants<double>(settings);
    Series series = seriesAt(settings.coulomb.cutOff, [&](const Separation<double>& s) {
        return c.ewaldBeta > 0 ? ewaldRealSpace(s, c.coulombScale, c) : reactionField(s, c.coulombScale, c);
    });
    series[3] = 0;
    return series;
}

/// The series of the force, from that of the energy.
Series derivative(const Series& series) { return {series[1], series[2], series[3], 0}; }

/// The integral over start distances beyond the list's radius of the mean of d^n / n!, times the area of the shell.
Series depthMoments(const Spread& a, const Spread& b, double radius, double cutOff) {
    const double variance = a.free + a.turning + b.free + b.turning;
    const double buffer = radius - cutOff;
    if (variance == 0 || buffer * buffer > 128 * variance) return {};
    const double sigma = std::sqrt(variance);
    double gap = buffer;
    double scale = 4 * std::numbers::pi * (radius + sigma) * (radius + sigma);
    for (const double turning : {a.turning, b.turning}) {
        if (turning == 0) continue;
        // Motion in two dimensions has a thinner tail: a shifted and scaled Gaussian that touches it bounds it.
        const double x = buffer * std::sqrt(turning / 2) / variance;
        const double hazard = std::exp(-x * x) / std::erfc(x) * std::numbers::inv_sqrtpi;
        gap += std::sqrt(2 * turning) * (hazard - x);
        scale *= std::numbers::pi / 2 * std::exp(hazard * hazard) * std::erfc(x);
    }
    // Repeated integrals of the Gaussian's tail: (n + 1) I[n + 1] = variance I[n - 1] - gap I[n].
    double before = std::exp(-gap * gap / (2 * variance)) / (sigma * std::sqrt(2 * std::numbers::pi));
    double current = std::erfc(gap / (sigma * std::numbers::sqrt2)) / 2;
    Series moments{};
    for (int n = 0; n < 4; ++n) {
        before = std::exchange(current, (variance * before - gap * current) / (n + 1));
        moments[n] = scale * current;
    }
    return moments;
}

struct Potentials {
    Series dispersion, repulsion, coulomb;  // for unit coefficients
};

/// All pairs of atoms with two mobilities. Within a group the errors have one sign, so that they can be added first.
struct PairsOfMobilities {
    int first, second;
    std::vector<Double3> groups;  // the sums of c6, of c12 and of the product of the charges
};

/// Pairs share a group if their LJ and Coulomb errors have the same signs, and the same ratio to a factor of two.
class ErrorGroups {
public:
    static constexpr int ratios = 8;
    static constexpr int count = 4 * ratios;

    ErrorGroups(const Potentials& potentials, double cutOff) {
        const double depth = 0.02 * cutOff;  // of a usual missing pair
        const Series powers{1, depth, depth * depth / 2, depth * depth * depth / 6};
        perCoefficient_ = {product(potentials.dispersion, powers), product(potentials.repulsion, powers),
                           product(potentials.coulomb, powers)};
    }

    int of(const Double3& coefficients) const {
        const Double3 errors = scaled(coefficients, perCoefficient_);
        const double lj = errors.x + errors.y;
        const int ratio = lj == 0 ? ratios : std::ilogb(errors.z / lj);
        return (lj < 0 ? 2 * ratios : 0) + (errors.z < 0 ? ratios : 0) +
               std::clamp(ratio, -ratios / 2, ratios / 2 - 1) + ratios / 2;
    }

private:
    Double3 perCoefficient_;
};

std::vector<PairsOfMobilities> groupPairs(const Topology& topology, const AtomClasses& atoms,
                                          const ErrorGroups& groups) {
    const int kinds = static_cast<int>(atoms.mobilities.size());
    std::vector<PairsOfMobilities> pairs;
    for (int first = 0; first < kinds; ++first) {
        for (int second = first; second < kinds; ++second)
            pairs.push_back({first, second, std::vector<Double3>(ErrorGroups::count)});
    }
    for (std::size_t i = 0; i < atoms.classes.size(); ++i) {
        const AtomClass& a = atoms.classes[i];
        for (std::size_t j = i; j < atoms.classes.size(); ++j) {
            const AtomClass& b = atoms.classes[j];
            const LennardJones& lj = topology.lj(a.ljType, b.ljType);
            const Double3 coefficients{lj.c6, lj.c12, a.charge * b.charge};
            pairs[groupPairIndex(a.mobility, b.mobility, kinds)].groups[groups.of(coefficients)] +=
                coefficients * (a.count * (i == j ? (a.count - 1) / 2 : b.count));
        }
    }
    for (PairsOfMobilities& pair : pairs) std::erase(pair.groups, Double3{});
    return pairs;
}

}  // namespace

struct VerletBuffer::Model {
    Model(const System& system, double atomDensity)
        : settings(system.settings),
          energies{ljSeries(settings, {1, 0}), ljSeries(settings, {0, 1}), coulombSeries(settings)},
          atomCount(system.topology.atomCount()),
          density(atomDensity),
          temperature(expectedTemperature(system)) {
        const AtomClasses atoms = classifyAtoms(system.topology);
        mobilities = atoms.mobilities;
        pairs = groupPairs(system.topology, atoms, {energies, settings.longestCutOff()});
    }

    Settings settings;
    Potentials energies;
    double atomCount, density, temperature;
    std::vector<Mobility> mobilities;
    std::vector<PairsOfMobilities> pairs;

    std::vector<Spread> spreadsAfter(int steps) const {
        std::vector<Spread> spreads;
        for (const Mobility& mobility : mobilities) {
            spreads.push_back(Spread::of(mobility, boltzmann * temperature * std::pow(steps * settings.timeStep, 2)));
        }
        return spreads;
    }

    /// The sum over pairs of the size of what a list lacks after `age` steps, for each atom.
    double missing(const Potentials& potentials, int age, double radius, double coulombCutOff) const {
        const std::vector<Spread> spreads = spreadsAfter(age);
        double sum = 0;
        for (const PairsOfMobilities& pair : pairs) {
            const Spread& a = spreads[pair.first];
            const Spread& b = spreads[pair.second];
            const Series lj = depthMoments(a, b, radius, settings.vdw.cutOff);
            const Series coulomb =
                coulombCutOff == settings.vdw.cutOff ? lj : depthMoments(a, b, radius, coulombCutOff);
            const Double3 perCoefficient{product(potentials.dispersion, lj), product(potentials.repulsion, lj),
                                         product(potentials.coulomb, coulomb)};
            for (const Double3& group : pair.groups) sum += std::abs(dot(perCoefficient, group));
        }
        return sum * density / (atomCount * atomCount);
    }

    /// The mean over a list's life. Only LJ counts, since the Coulomb forces of a neutral fluid cancel.
    double pressureError(int interval, double radius) const {
        const Potentials forces{derivative(energies.dispersion), derivative(energies.repulsion), {}};
        const int stride = std::max(interval / 12, 1);
        double sum = 0;
        double earlier = 0;
        for (int age = 0; age < interval - 1;) {
            const int steps = std::min(stride, interval - 1 - age);
            age += steps;
            const double now = missing(forces, age, radius, settings.vdw.cutOff);
            sum += (now * (steps + 1) + earlier * (steps - 1)) / 2;
            earlier = now;
        }
        return sum / interval * settings.vdw.cutOff * density * barPerEnergyDensity;
    }
};

double effectiveDensity(const System& system) {
    const std::vector<Float3>& positions = system.start.x;
    if (positions.empty()) return 0;
    const double cutOff = system.settings.longestCutOff();
    const auto box = Box<float>::from(system.start.box.as<float>(), system.settings.periodicAxes);
    Double3 size{box.vectors.x.x, box.vectors.y.y, box.vectors.z.z};
    float floor = 0;
    if (system.settings.periodicAxes == 2) {
        const auto [low, high] = std::ranges::minmax(positions, {}, &Float3::z);
        floor = low.z;
        size.z = std::max<double>(high.z - low.z, cutOff);
    }
    // Cells of the size of the cut-off; only in a nearly empty box are they larger, to bound the memory.
    const double mostCells = std::max(4. * static_cast<double>(positions.size()), 1e6);
    const double side = std::max(cutOff, std::cbrt(size.x * size.y * size.z / mostCells));
    Int3 cells;
    for (int axis = 0; axis < 3; ++axis) cells[axis] = std::max(static_cast<int>(std::lround(size[axis] / side)), 1);
    std::vector<int> counts(static_cast<std::size_t>(cells.x) * cells.y * cells.z);
    double sumOfSquares = 0;
    for (const Float3& position : positions) {
        const Float3 x = box.wrapped(position) - Float3{0, 0, floor};
        std::size_t cell = 0;
        for (int axis = 0; axis < 3; ++axis) {
            const double place = x[axis] / size[axis] * cells[axis];
            cell = cell * cells[axis] + (place > 0 ? static_cast<int>(std::min<double>(place, cells[axis] - 1)) : 0);
        }
        sumOfSquares += 2 * counts[cell]++ + 1;
    }
    return sumOfSquares / static_cast<double>(positions.size()) * static_cast<double>(counts.size()) /
           (size.x * size.y * size.z);
}

VerletBuffer::VerletBuffer(const System& system, double density) : model_(std::make_unique<Model>(system, density)) {}

VerletBuffer::~VerletBuffer() = default;

ListErrors VerletBuffer::errors(int interval, double buffer) const {
    const Settings& settings = model_->settings;
    const double radius = settings.longestCutOff() + buffer;
    const double energy = model_->missing(model_->energies, interval - 1, radius, settings.coulomb.cutOff);
    return {energy / (interval * settings.timeStep), model_->pressureError(interval, radius)};
}

double VerletBuffer::widestSpread(int interval) const {
    double variance = 0;
    for (const Spread& spread : model_->spreadsAfter(interval))
        variance = std::max(variance, spread.free + spread.turning);
    return std::sqrt(variance);
}

double VerletBuffer::bufferFor(int interval, double share) const {
    const PairListSettings& list = model_->settings.pairList;
    const double resolution = 0.001 * std::pow(10, std::round(std::log10(model_->settings.longestCutOff())));
    const auto suffices = [&](int steps) {
        const ListErrors error = errors(interval, steps * resolution);
        return error.drift <= share * list.driftTolerance &&
               (list.pressureTolerance <= 0 || error.pressure <= share * list.pressureTolerance);
    };
    int tooFew = -1;
    int enough = 127;
    for (; enough < 100'000 && !suffices(enough); enough *= 2) tooFew = enough;
    while (enough - tooFew > 1) {
        const int middle = (tooFew + enough) / 2;
        (suffices(middle) ? enough : tooFew) = middle;
    }
    return enough * resolution;
}

}  // namespace wavemd::md
