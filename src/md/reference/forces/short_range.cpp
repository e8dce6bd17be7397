#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "md/model/pair_formulas.hpp"
#include "md/reference/forces/parts.hpp"

namespace wavemd::md::reference {
namespace {

void checkBox(const Box<double>& box, double cutOff) {
    double shortest = INFINITY;
    const int layers = box.periodicAxes() - 2;
    for (int step = 0; step < 27; ++step) {
        const Int3 n{step % 3 - 1, step / 3 % 3 - 1, (step / 9 - 1) * layers};
        if (n != Int3{}) shortest = std::min(shortest, norm(n.as<double>() * box.vectors));
    }
    if (shortest >= 2 * cutOff && std::isfinite(box.volume())) return;
    throw Error(
        fmt::format("The box is {:.4f} nm wide, which is less than twice the cut-off of {:.4f} nm.", shortest, cutOff));
}

/// The atoms in cells of about half the cut-off, along the box vectors.
class CellGrid {
public:
    explicit CellGrid(const Frame& frame)
        : cutOff_(frame.system->settings.longestCutOff()),
          periodicZ_(frame.box.periodicAxes() == 3),
          vectors_(frame.box.vectors) {
        checkBox(frame.box, cutOff_);
        checkPositions(frame.x);
        Double3 origin;
        if (!periodicZ_ && !frame.x.empty()) {
            const auto [low, high] = std::ranges::minmax(frame.x, {}, &Double3::z);
            origin.z = low.z - cutOff_ / 4;
            vectors_.z = {0, 0, high.z - low.z + cutOff_ / 2};
        }
        const Tensor toFractions = inverse(vectors_);
        const double mostPerAxis = 2 * std::cbrt(static_cast<double>(frame.x.size())) + 1;
        for (int axis = 0; axis < 3; ++axis) {
            const double width = 1 / norm(transposed(toFractions)[axis]);
            counts_[axis] = static_cast<int>(std::clamp(2 * width / cutOff_, 1., mostPerAxis));
            reach_[axis] = static_cast<int>(std::ceil(cutOff_ * counts_[axis] / width));
        }
        cells_.resize(static_cast<std::size_t>(counts_.x) * counts_.y * counts_.z);
        for (const Double3& x : frame.x) insert(x - origin, toFractions);
    }

    /// Calls visit(j, x_i - x_j) for the other atoms inside the cut-off. With `once`, only one atom of a pair sees it.
    template <class Visit>
    void forNeighbours(int i, bool once, const Visit& visit) const {
        const Place& own = places_[i];
        const int ownIndex = indexOf(own.cell);
        for (int z = own.cell.z - reach_.z; z <= own.cell.z + reach_.z; ++z) {
            if (!periodicZ_ && (z < 0 || z >= counts_.z)) continue;
            for (int y = own.cell.y - reach_.y; y <= own.cell.y + reach_.y; ++y) {
                for (int x = own.cell.x - reach_.x; x <= own.cell.x + reach_.x; ++x) {
                    const Int3 image{imageOf(x, counts_.x), imageOf(y, counts_.y), imageOf(z, counts_.z)};
                    const int index = indexOf(Int3{x, y, z} - scaled(image, counts_));
                    if (once && index < ownIndex) continue;
                    const Double3 from = own.x - image.as<double>() * vectors_;
                    const int firstAtom = once && index == ownIndex ? i : 0;
                    for (const Member& other : cells_[index]) {
                        const Double3 d = from - other.x;
                        if (norm2(d) < cutOff_ * cutOff_ && other.atom >= firstAtom && other.atom != i)
                            visit(other.atom, d);
                    }
                }
            }
        }
    }

private:
    struct Place {
        Double3 x;
        Int3 cell;
    };
    struct Member {
        Double3 x;
        int atom;
    };

    static void checkPositions(std::span<const Double3> x) {
        const auto bad = std::ranges::find_if(x, [](const Double3& r) { return !std::isfinite(norm2(r)); });
        if (bad != x.end()) throw Error(fmt::format("The position of atom {} is not finite.", bad - x.begin() + 1));
    }

    static int imageOf(int cell, int count) {
        return cell < 0 ? (cell + 1) / count - 1 : cell < count ? 0 : cell / count;
    }
    int indexOf(const Int3& cell) const { return cell.x + counts_.x * (cell.y + counts_.y * cell.z); }

    void insert(const Double3& x, const Tensor& toFractions) {
        const Double3 fractions = x * toFractions;
        Place place{x, {}};
        for (int axis = 0; axis < 3; ++axis) {
            const double image = std::floor(fractions[axis]);
            place.x -= vectors_[axis] * image;
            place.cell[axis] = std::min(static_cast<int>((fractions[axis] - image) * counts_[axis]), counts_[axis] - 1);
        }
        cells_[indexOf(place.cell)].push_back({place.x, static_cast<int>(places_.size())});
        places_.push_back(place);
    }

    double cutOff_;
    bool periodicZ_;
    Tensor vectors_;
    Int3 counts_, reach_;
    std::vector<std::vector<Member>> cells_;
    std::vector<Place> places_;
};

class PairPotential {
public:
    explicit PairPotential(const System& system)
        : topology_(&system.topology), settings_(&system.settings), c_(makePairConstants<double>(system.settings)) {
        if (settings_->vdw.kind != VdwKind::pme) return;
        for (int i = 0; i < topology_->ljTypeCount; ++i) {
            for (int j = 0; j < topology_->ljTypeCount; ++j) {
                meshC6_.push_back(meshC6(topology_->lj(i, i), topology_->lj(j, j), settings_->pme.ljCombinationRule));
            }
        }
    }

    struct Terms {
        PairTerm<double> coulomb{}, lj{};
        double forceOverR() const { return coulomb.forceOverR + lj.forceOverR; }
    };

    Terms operator()(int i, int j, double r2) const {
        const bool excluded = std::ranges::binary_search(topology_->exclusions.of(i), j);
        const double invR = excluded ? 0 : 1 / std::sqrt(r2 = std::max(r2, c_.smallestR2));
        const Separation<double> s{r2, invR, invR * invR};
        Terms terms;
        const double qq = c_.coulombScale * topology_->charges[i] * topology_->charges[j];
        if (r2 < c_.coulombCutOff2 && qq != 0)
            terms.coulomb = anyCoulomb(settings_->coulomb.kind == CoulombKind::pme, s, qq, excluded, c_);
        const int types = topology_->ljTypes[i] * topology_->ljTypeCount + topology_->ljTypes[j];
        if (r2 < c_.vdwCutOff2)
            terms.lj = anyLj(settings_->vdw.modifier, s, ScaledLj<double>::from(topology_->ljTable[types]),
                             meshC6_.empty() ? 0 : meshC6_[types], excluded, c_);
        return terms;
    }

private:
    const Topology* topology_;
    const Settings* settings_;
    PairConstants<double> c_;
    std::vector<double> meshC6_;
};

void addSelfEnergies(const System& system, ForceResult& result) {
    const Topology& topology = system.topology;
    const double perCharge2 = coulombSelfEnergy(system.settings);
    const double perC6 = ljSelfEnergy(system.settings);
    for (int i = 0; i < topology.atomCount(); ++i) {
        const Int2 groups = energyGroupsOf(topology, i, i);
        const double c6 = topology.lj(topology.ljTypes[i], topology.ljTypes[i]).c6;
        addGroupEnergy(result, topology, GroupPairTerm::coulombShortRange, groups,
                       perCharge2 * topology.charges[i] * topology.charges[i]);
        addGroupEnergy(result, topology, GroupPairTerm::ljShortRange, groups, perC6 * c6);
    }
}

}  // namespace

void addShortRange(const Frame& frame, ForceResult& result) {
    const Topology& topology = frame.system->topology;
    const CellGrid grid(frame);
    const PairPotential potential(*frame.system);
    // A fixed number of parts, so that the bits do not depend on the number of threads.
    const int parts = std::clamp(topology.atomCount() / 2000, 1, 16);
#pragma omp parallel for ordered schedule(static, 1) if (parts > 1)
    for (int part = 0; part < parts; ++part) {
        ForceResult own = emptyResult(topology);
        for (int i = part; i < topology.atomCount(); i += parts) {
            grid.forNeighbours(i, true, [&](int j, const Double3& d) {
                const PairPotential::Terms terms = potential(i, j, norm2(d));
                const Int2 groups = energyGroupsOf(topology, i, j);
                addGroupEnergy(own, topology, GroupPairTerm::coulombShortRange, groups, terms.coulomb.energy);
                addGroupEnergy(own, topology, GroupPairTerm::ljShortRange, groups, terms.lj.energy);
                addPairForce(own, i, j, d, terms.forceOverR());
            });
        }
#pragma omp ordered
        addResult(own, 1, result);
    }
    addSelfEnergies(*frame.system, result);
}

std::vector<std::pair<Int2, Double3>> pairsAround(const Frame& frame, const std::vector<PerturbedAtom>& atoms) {
    const CellGrid grid(frame);
    std::vector<std::pair<Int2, Double3>> pairs;
    for (const PerturbedAtom& own : atoms) {
        grid.forNeighbours(own.atom, false, [&](int j, const Double3& d) {
            const bool listedElsewhere = j < own.atom && std::ranges::binary_search(atoms, j, {}, &PerturbedAtom::atom);
            if (!listedElsewhere && !std::ranges::binary_search(frame.system->topology.exclusions.of(own.atom), j))
                pairs.push_back({{own.atom, j}, d});
        });
    }
    return pairs;
}

std::vector<Double3> shortRangeForcesOn(const Frame& frame, std::span<const int> atoms) {
    const CellGrid grid(frame);
    const PairPotential potential(*frame.system);
    std::vector<Double3> forces;
    for (const int i : atoms) {
        Double3& force = forces.emplace_back();
        grid.forNeighbours(i, false,
                           [&](int j, const Double3& d) { force += d * potential(i, j, norm2(d)).forceOverR(); });
    }
    return forces;
}

std::vector<double> shortRangeMagnitudes(const Frame& frame) {
    const CellGrid grid(frame);
    const PairPotential potential(*frame.system);
    std::vector<double> sums(frame.x.size());
    for (int i = 0; i < std::ssize(sums); ++i) {
        grid.forNeighbours(i, true, [&](int j, const Double3& d) {
            const PairPotential::Terms terms = potential(i, j, norm2(d));
            const double magnitude = (std::abs(terms.coulomb.forceOverR) + std::abs(terms.lj.forceOverR)) * norm(d);
            sums[i] += magnitude;
            sums[j] += magnitude;
        });
    }
    return sums;
}

}  // namespace wavemd::md::reference
