#include <fftw3.h>

#include <complex>

#include "md/nonbonded/pair_formulas.hpp"
#include "md/reference_forces/parts.hpp"

// Smooth particle-mesh Ewald: Essmann et al., J. Chem. Phys. 103, 8577 (1995).
namespace wavemd::md::reference {
namespace {

constexpr double pi = std::numbers::pi;
using Spectrum = std::vector<std::complex<double>>;

/// M(fraction + k) and its slope for k = 0, ..., order - 1, where M is the cardinal B-spline.
struct Spline {
    std::vector<double> values, slopes;

    explicit Spline(int order) : values(order), slopes(order) {}

    void evaluate(double fraction) {
        const int order = static_cast<int>(values.size());
        std::ranges::fill(values, 0.);
        values[0] = 1;
        for (int n = 2; n <= order; ++n) {
            for (int k = n - 1; k >= 0; --k) {
                const double before = k > 0 ? values[k - 1] : 0;
                slopes[k] = values[k] - before;
                values[k] = ((fraction + k) * values[k] + (n - fraction - k) * before) / (n - 1);
            }
        }
    }
};

/// The squared modulus of the spline's transform. An odd order has a zero at the highest frequency, which takes the
/// value of its neighbours.
std::vector<double> splineModuli(int size, int order) {
    Spline spline(order);
    spline.evaluate(0);
    std::vector<double> moduli(size);
    for (int m = 0; m < size; ++m) {
        std::complex<double> sum;
        for (int k = 0; k < order; ++k) sum += spline.values[k] * std::polar(1., 2 * pi * m * k / size);
        moduli[m] = std::norm(sum);
    }
    if (order % 2 == 1 && size % 2 == 0) moduli[size / 2] = moduli[size / 2 - 1];
    return moduli;
}

/// The transform of a pair potential at a wave vector m, and its derivative by m^2.
struct Influence {
    double value, slope;
};

Influence coulombInfluence(double m2, const PairConstants<double>& c) {
    if (m2 == 0) return {};
    const double width = pi * pi / (c.ewaldBeta * c.ewaldBeta);
    const double value = c.coulombScale * std::exp(-width * m2) / (pi * m2);
    return {value, -value * (width + 1 / m2)};
}

Influence dispersionInfluence(double m2, const PairConstants<double>& c) {
    const double width = pi * pi / (c.ljBeta * c.ljBeta);
    const double b2 = width * m2;
    const double decay = std::exp(-b2);
    const double tail = std::sqrt(pi * b2) * std::erfc(std::sqrt(b2));
    const double scale = -std::pow(std::sqrt(pi) * c.ljBeta, 3) / 3;
    return {scale * ((1 - 2 * b2) * decay + 2 * b2 * tail), scale * 3 * width * (tail - decay)};
}

/// The pair coefficient of atoms i and j is the sum over n of couplings[n] weights[n][i] weights[last - n][j].
struct Sources {
    std::vector<std::vector<double>> weights;
    std::vector<double> couplings{1};
};

Sources dispersionSources(const System& system) {
    const Topology& topology = system.topology;
    const bool geometric = system.settings.pme.ljCombinationRule == MeshCombinationRule::geometric;
    Sources sources;
    if (!geometric) sources.couplings = {1. / 64, 6. / 64, 15. / 64, 20. / 64, 15. / 64, 6. / 64, 1. / 64};
    for (int n = 0; n < std::ssize(sources.couplings); ++n) {
        std::vector<double>& weights = sources.weights.emplace_back();
        for (const int type : topology.ljTypes) {
            const LennardJones& lj = topology.lj(type, type);
            const double sigmaPower = lj.c6 * lj.c12 == 0 ? 0 : std::pow(lj.c12 / lj.c6, (n - 3) / 6.);
            weights.push_back(std::sqrt(lj.c6) * (geometric ? 1 : sigmaPower));
        }
    }
    return sources;
}

class Mesh {
public:
    Mesh(const Frame& frame, const ReferenceOptions& options)
        : x_(frame.x),
          constants_(makePairConstants<double>(frame.system->settings)),
          size_(options.pmeGrid == Int3{} ? frame.system->settings.pme.grid : options.pmeGrid),
          order_(options.pmeOrder == 0 ? frame.system->settings.pme.order : options.pmeOrder),
          moduli_{splineModuli(size_.x, order_), splineModuli(size_.y, order_), splineModuli(size_.z, order_)} {
        Tensor box = frame.box.vectors;
        box.z *= meshHeightFactor(frame.system->settings);
        volume_ = determinant(box);
        reciprocal_ = inverse(box);
    }

    using InfluenceOf = Influence (*)(double, const PairConstants<double>&);

    void add(const Sources& sources, InfluenceOf influenceOf, EnergyTerm term, ForceResult& result) const {
        std::vector<Spectrum> spectra;
        for (const std::vector<double>& weights : sources.weights) spectra.push_back(spread(weights));
        result.energy(term) += solve(spectra, sources.couplings, influenceOf, result.virial);
        for (std::size_t n = 0; n < spectra.size(); ++n) {
            gather(spectra[n], sources.weights[spectra.size() - 1 - n], sources.couplings[n], result.forces);
        }
    }

private:
    std::size_t points(int alongZ) const { return static_cast<std::size_t>(size_.x) * size_.y * alongZ; }

    /// Calls visit(atom, point, weight, gradient of the weight by the grid's coordinates) for the atoms with a source.
    template <class Visit>
    void forStencils(const std::vector<double>& sources, const Visit& visit) const {
        std::vector<Spline> splines(3, Spline(order_));
        std::vector<std::vector<std::size_t>> lines(3, std::vector<std::size_t>(order_));
        for (std::size_t atom = 0; atom < x_.size(); ++atom) {
            if (sources[atom] == 0) continue;
            const Double3 fractions = x_[atom] * reciprocal_;
            for (int axis = 0; axis < 3; ++axis) {
                const double place =
                    std::isfinite(fractions[axis]) ? (fractions[axis] - std::floor(fractions[axis])) * size_[axis] : 0;
                splines[axis].evaluate(place - std::floor(place));
                for (int k = 0; k < order_; ++k) {
                    lines[axis][k] = (static_cast<int>(place) + k * (size_[axis] - 1)) % size_[axis];
                }
            }
            for (int i = 0; i < order_; ++i) {
                for (int j = 0; j < order_; ++j) {
                    for (int k = 0; k < order_; ++k) {
                        const Double3 m{splines[0].values[i], splines[1].values[j], splines[2].values[k]};
                        visit(atom, (lines[0][i] * size_.y + lines[1][j]) * size_.z + lines[2][k], m.x * m.y * m.z,
                              Double3{splines[0].slopes[i] * m.y * m.z, m.x * splines[1].slopes[j] * m.z,
                                      m.x * m.y * splines[2].slopes[k]});
                    }
                }
            }
        }
    }

    static fftw_complex* forFftw(Spectrum& spectrum) { return reinterpret_cast<fftw_complex*>(spectrum.data()); }

    // Unaligned plans, so that the bits do not depend on where the vectors lie.
    static constexpr unsigned planning = FFTW_ESTIMATE | FFTW_UNALIGNED;

    static void runOnce(fftw_plan plan) {
        fftw_execute(plan);
        fftw_destroy_plan(plan);
    }

    Spectrum spread(const std::vector<double>& sources) const {
        std::vector<double> grid(points(size_.z));
        forStencils(sources, [&](std::size_t atom, std::size_t point, double weight, const Double3&) {
            grid[point] += sources[atom] * weight;
        });
        Spectrum spectrum(points(size_.z / 2 + 1));
        runOnce(fftw_plan_dft_r2c_3d(size_.x, size_.y, size_.z, grid.data(), forFftw(spectrum), planning));
        return spectrum;
    }

    /// Turns the spectra into those of their potentials, and gives the energy.
    double solve(std::vector<Spectrum>& spectra, const std::vector<double>& couplings, InfluenceOf influenceOf,
                 Tensor& virial) const {
        const int alongZ = size_.z / 2 + 1;
        const auto frequency = [](int index, int size) { return index < (size + 1) / 2 ? index : index - size; };
        double energy = 0;
        for (std::size_t point = 0; point < points(alongZ); ++point) {
            const Int3 at{static_cast<int>(point / alongZ / size_.y), static_cast<int>(point / alongZ % size_.y),
                          static_cast<int>(point % alongZ)};
            const Double3 m = reciprocal_ * Int3{frequency(at.x, size_.x), frequency(at.y, size_.y), at.z}.as<double>();
            const Influence influence = influenceOf(norm2(m), constants_);
            const double scale = 1 / (volume_ * moduli_[0][at.x] * moduli_[1][at.y] * moduli_[2][at.z]);
            double power = 0;
            for (std::size_t n = 0; n < spectra.size(); ++n) {
                power +=
                    couplings[n] * std::real(spectra[n][point] * std::conj(spectra[spectra.size() - 1 - n][point]));
            }
            power *= at.z == 0 || 2 * at.z == size_.z ? scale / 2 : scale;  // the others stand for -m too
            energy += power * influence.value;
            virial -= outer(m, m * (power * influence.slope));
            for (Spectrum& spectrum : spectra) spectrum[point] *= scale * influence.value;
        }
        virial -= diagonalMatrix(Double3{1, 1, 1} * (energy / 2));
        return energy;
    }

    void gather(Spectrum& spectrum, const std::vector<double>& sources, double coupling,
                std::vector<Double3>& forces) const {
        std::vector<double> potential(points(size_.z));
        runOnce(fftw_plan_dft_c2r_3d(size_.x, size_.y, size_.z, forFftw(spectrum), potential.data(), planning));
        std::vector<Double3> gradients(x_.size());
        forStencils(sources, [&](std::size_t atom, std::size_t point, double, const Double3& gradient) {
            gradients[atom] += gradient * potential[point];
        });
        for (std::size_t atom = 0; atom < x_.size(); ++atom) {
            forces[atom] -= reciprocal_ * scaled(gradients[atom], size_.as<double>()) * (coupling * sources[atom]);
        }
    }

    std::span<const Double3> x_;
    PairConstants<double> constants_;
    Int3 size_;
    int order_;
    std::array<std::vector<double>, 3> moduli_;
    double volume_;
    Tensor reciprocal_;  // its columns are the reciprocal vectors
};

}  // namespace

void addMeshes(const Frame& frame, const ReferenceOptions& options, ForceResult& result) {
    const System& system = *frame.system;
    if (system.settings.coulomb.kind == CoulombKind::pme) {
        const Sources charges{{{system.topology.charges.begin(), system.topology.charges.end()}}};
        Mesh(frame, options).add(charges, coulombInfluence, EnergyTerm::coulombReciprocal, result);
    }
    if (system.settings.vdw.kind == VdwKind::pme) {
        Mesh(frame, options).add(dispersionSources(system), dispersionInfluence, EnergyTerm::ljReciprocal, result);
    }
}

}  // namespace wavemd::md::reference
