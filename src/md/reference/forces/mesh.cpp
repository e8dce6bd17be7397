#include <fftw3.h>

#include <complex>
#include <functional>

#include "md/forces/pme/influence.hpp"
#include "md/forces/pme/splines.hpp"
#include "md/model/pair_formulas.hpp"
#include "md/reference/forces/parts.hpp"

// Smooth particle-mesh Ewald: Essmann et al., J. Chem. Phys. 103, 8577 (1995).
namespace wavemd::md::reference {
namespace {

using Spectrum = std::vector<std::complex<double>>;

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
    explicit Mesh(const Frame& frame)
        : x_(frame.x),
          size_(frame.system->settings.pme.grid),
          order_(frame.system->settings.pme.order),
          moduli_{splineModuli(size_.x, order_), splineModuli(size_.y, order_), splineModuli(size_.z, order_)} {
        Tensor box = frame.box.vectors;
        box.z *= meshHeightFactor(frame.system->settings);
        volume_ = determinant(box);
        reciprocal_ = inverse(box);
    }

    using InfluenceOf = std::function<Influence<double>(double)>;  // of m^2

    void add(const Sources& sources, const InfluenceOf& influenceOf, EnergyTerm term, ForceResult& result) const {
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
        std::array<Spline<double, highestPmeOrder>, 3> splines{};
        std::vector<std::vector<std::size_t>> lines(3, std::vector<std::size_t>(order_));
        for (std::size_t atom = 0; atom < x_.size(); ++atom) {
            if (sources[atom] == 0) continue;
            const Double3 fractions = x_[atom] * reciprocal_;
            for (int axis = 0; axis < 3; ++axis) {
                const double place =
                    std::isfinite(fractions[axis]) ? (fractions[axis] - std::floor(fractions[axis])) * size_[axis] : 0;
                splines[axis] = splineOfOrder(order_, place - std::floor(place));
                for (int k = 0; k < order_; ++k) {
                    lines[axis][k] = (static_cast<int>(place) + k) % size_[axis];
                }
            }
            for (int i = 0; i < order_; ++i) {
                for (int j = 0; j < order_; ++j) {
                    for (int k = 0; k < order_; ++k) {
                        const Double3 m{splines[0].weights[i], splines[1].weights[j], splines[2].weights[k]};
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
    double solve(std::vector<Spectrum>& spectra, const std::vector<double>& couplings, const InfluenceOf& influenceOf,
                 Tensor& virial) const {
        const int alongZ = size_.z / 2 + 1;
        double energy = 0;
        for (std::size_t point = 0; point < points(alongZ); ++point) {
            const Int3 at{static_cast<int>(point / alongZ / size_.y), static_cast<int>(point / alongZ % size_.y),
                          static_cast<int>(point % alongZ)};
            const Double3 m =
                reciprocal_ * Int3{frequencyOf(at.x, size_.x), frequencyOf(at.y, size_.y), at.z}.as<double>();
            const Influence<double> influence = influenceOf(norm2(m));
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
    Int3 size_;
    int order_;
    std::array<std::vector<double>, 3> moduli_;
    double volume_;
    Tensor reciprocal_;  // its columns are the reciprocal vectors
};

}  // namespace

void addMeshes(const Frame& frame, ForceResult& result) {
    const System& system = *frame.system;
    const auto c = makePairConstants<double>(system.settings);
    if (system.settings.coulomb.kind == CoulombKind::pme) {
        const Sources charges{{{system.topology.charges.begin(), system.topology.charges.end()}}, {c.coulombScale}};
        const auto influence = [&](double m2) { return coulombInfluence(m2, c.ewaldBeta); };
        Mesh(frame).add(charges, influence, EnergyTerm::coulombReciprocal, result);
    }
    if (system.settings.vdw.kind == VdwKind::pme) {
        const auto influence = [&](double m2) { return dispersionInfluence(m2, c.ljBeta); };
        Mesh(frame).add(dispersionSources(system), influence, EnergyTerm::ljReciprocal, result);
    }
}

}  // namespace wavemd::md::reference
