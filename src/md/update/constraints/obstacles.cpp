#include "md/update/constraints/obstacles.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <random>

#include "md/model/atom_traits.hpp"
#include "md/update/constraints/shake.hpp"

namespace wavemd::md {
namespace {

using Kind = ConstraintObstacle::Kind;
using Set = std::span<const DistanceConstraint>;

// Relative errors of a length.
constexpr double beyondSolvers = 0.25;
constexpr double beyondRounding = 0.05;  // a structure file's three decimals put a bond to hydrogen up to 2% off
constexpr double met = 0.002;

// The cosines of 179 and 160 degrees.
constexpr double straight = -0.99985;
constexpr double nearlyStraight = -0.94;

CoupledSets allSetsOf(ConstraintList list, int atomCount) {
    list.mobile.insert(list.mobile.end(), list.frozen.begin(), list.frozen.end());
    return {list, atomCount};
}

/// A triangle whose widest angle has a cosine below `cosine`, or whose longest side is a little too long.
std::optional<ConstraintObstacle> straightTriangleIn(Set set, double cosine) {
    std::map<int, std::map<int, double>> lengths;
    for (const DistanceConstraint& c : set) lengths[c.from][c.to] = lengths[c.to][c.from] = c.length;
    for (const DistanceConstraint& c : set) {
        for (const auto& [middle, a] : lengths[c.from]) {
            const auto other = lengths[c.to].find(middle);
            if (other == lengths[c.to].end()) continue;
            const double b = other->second;
            if (c.length * c.length > a * a + b * b - 2 * a * b * cosine && c.length < (a + b) * (1 + met))
                return ConstraintObstacle{Kind::straightTriangle, {c.from, middle, c.to}};
        }
    }
    return {};
}

/// Its constraints cannot undo any motion across the line. SHAKE and LINCS may get by within a larger set.
bool isStraightTriangle(Set set) {
    if (set.size() != 3) return false;
    const double longest = std::ranges::max(set, {}, &DistanceConstraint::length).length;
    const bool nearly = set[0].length + set[1].length + set[2].length < 2.01 * longest;  // spares the waters the rest
    return nearly && straightTriangleIn(set, straight);
}

bool isImmobile(const System& system, const DistanceConstraint& c) {
    return inverseMassOf(system, c.from) + inverseMassOf(system, c.to) == 0;
}

/// Moves the atoms of one set at a time onto its lengths, from any distance: each constraint in turn is corrected
/// along its present direction.
class Fitter {
public:
    Fitter(const System& system, const std::vector<Float3>& start)
        : system_(system),
          box_(Box<double>::from(system.start.box, system.settings.periodicAxes)),
          start_(start),
          x_(start.size()) {}

    const Double3& position(int atom) const { return x_[atom]; }

    bool hasFrozenAtom(Set set) const {
        return std::ranges::any_of(set, [&](const DistanceConstraint& c) {
            return (AtomTraits::of(system_, c.from).frozenAxes | AtomTraits::of(system_, c.to).frozenAxes) != 0;
        });
    }

    double strainAtStart(const DistanceConstraint& c) const { return std::abs(distanceAtStart(c) / c.length - 1); }

    const DistanceConstraint& worstOf(Set set) const {
        return *std::ranges::max_element(set, {}, [&](const DistanceConstraint& c) { return strainAtStart(c); });
    }

    ConstraintObstacle obstacle(Kind kind, Set set) const {
        const DistanceConstraint& c = worstOf(set);
        return {kind, {c.from, c.to}, distanceAtStart(c), c.length};
    }

    bool fit(Set set, bool heedFrozen, double tolerance) {
        constexpr int mostSweeps = 5000;
        heedFrozen_ = heedFrozen;
        for (const DistanceConstraint& c : set) {
            for (const int atom : {c.from, c.to}) x_[atom] = start_[atom].as<double>() + nudge(atom, c.length);
        }
        double worst = HUGE_VAL;
        for (int sweep = 0; sweep < mostSweeps && !(worst < met); ++sweep) {
            worst = 0;
            for (const DistanceConstraint& c : set) worst = std::max(worst, correct(c));
        }
        return worst < tolerance;
    }

private:
    double distanceAtStart(const DistanceConstraint& c) const {
        return norm(box_.nearestImage(start_[c.to].as<double>() - start_[c.from].as<double>()));
    }

    Double3 freePart(int atom, const Double3& v) const {
        return heedFrozen_ ? AtomTraits::of(system_, atom).withoutFrozen(v) : v;
    }

    /// Atoms that coincide, or lie in a line or a plane, would never leave it.
    Double3 nudge(int atom, double length) {
        const auto next = [&] { return static_cast<double>(random_()) / std::minstd_rand::max() - 0.5; };
        return freePart(atom, Double3{next(), next(), next()} * (0.01 * length));
    }

    /// Returns the relative error that it found.
    double correct(const DistanceConstraint& c) {
        constexpr double leastGrip = 0.1;  // bounds the step of atoms that can hardly move along the constraint
        const Double3 r = box_.nearestImage(x_[c.to] - x_[c.from]);
        const double distance = norm(r);
        if (distance > 0) {
            const Double3 ofFrom = freePart(c.from, r / distance);
            const Double3 ofTo = freePart(c.to, r / distance);
            const double step = (distance - c.length) / std::max(norm2(ofFrom) + norm2(ofTo), leastGrip);
            x_[c.from] += ofFrom * step;
            x_[c.to] -= ofTo * step;
        }
        return std::abs(distance / c.length - 1);
    }

    const System& system_;
    Box<double> box_;
    const std::vector<Float3>& start_;
    std::vector<Double3> x_;
    std::minstd_rand random_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run must get the same start
    bool heedFrozen_ = true;
};

/// Takes no notice of frozen axes. Returns false, and moves nothing, if the constraints cannot be met.
template <class InverseMass>
bool meet(const System& system, Set constraints, const InverseMass& inverseMass, std::vector<Float3>& positions) {
    if (constraints.empty()) return true;
    std::vector<double> inverseMasses;
    std::vector<Double3> x;
    for (int atom = 0; atom < system.topology.atomCount(); ++atom) {
        inverseMasses.push_back(inverseMass(atom));
        x.push_back(positions[atom].as<double>());
    }
    const Shake shake{constraints, inverseMasses, Box<double>::from(system.start.box, system.settings.periodicAxes), x};
    const ShakeResult result = shake.lengths(std::vector<Double3>(x.size()));
    if (result.failed) return false;
    for (std::size_t atom = 0; atom < x.size(); ++atom) positions[atom] = (x[atom] + result.shifts[atom]).as<float>();
    return true;
}

bool meetFrozenConstraints(const System& system, Set constraints, std::vector<Float3>& positions) {
    const bool weighted = !system.settings.minimises();
    const std::vector<float>& masses = system.topology.masses;
    return meet(
        system, constraints, [&](int atom) { return weighted && masses[atom] > 0 ? 1. / masses[atom] : 1; }, positions);
}

bool hasPartlyFrozenAtom(const System& system, const DistanceConstraint& c) {
    const auto isPartly = [](const AtomTraits& traits) { return traits.frozenAxes != 0 && !traits.frozen(); };
    return isPartly(AtomTraits::of(system, c.from)) || isPartly(AtomTraits::of(system, c.to));
}

}  // namespace

PreparedStart prepareStart(const System& system) {
    const bool minimises = system.settings.minimises();
    const ConstraintList list = ConstraintList::of(system);
    PreparedStart start{system.start};
    std::vector<Float3>& x = start.configuration.x;
    const bool frozenAreMet = system.settings.constraints.continuation || meetFrozenConstraints(system, list.frozen, x);

    const CoupledSets sets = allSetsOf(list, system.topology.atomCount());
    Fitter fitter(system, x);
    std::vector<DistanceConstraint> partlyFrozen;
    for (int index = 0; index < sets.count() && !start.obstacle; ++index) {
        const Set set = sets[index];
        const bool frozen = fitter.hasFrozenAtom(set);
        const double strain = fitter.strainAtStart(fitter.worstOf(set));
        const bool isFar = strain > (frozen ? beyondRounding : beyondSolvers);
        if (isStraightTriangle(set) &&
            !std::ranges::all_of(set, [&](const auto& c) { return isImmobile(system, c); })) {
            start.obstacle = straightTriangleIn(set, straight);
        } else if ((isFar || (frozen && !frozenAreMet && strain > met)) && !fitter.fit(set, false, 2 * met)) {
            start.obstacle = fitter.obstacle(Kind::contradiction, set);
        } else if (isFar && frozen && !fitter.fit(set, true, beyondRounding)) {
            start.obstacle = fitter.obstacle(Kind::frozenAtoms, set);
        } else if (minimises && strain > beyondSolvers) {
            for (const DistanceConstraint& c : set) {
                for (const int atom : {c.from, c.to}) x[atom] = fitter.position(atom).as<float>();
            }
        } else if (frozen && !isFar &&
                   std::ranges::any_of(set, [&](const auto& c) { return hasPartlyFrozenAtom(system, c); })) {
            std::ranges::copy_if(set, std::back_inserter(partlyFrozen),
                                 [&](const auto& c) { return !isImmobile(system, c); });
        }
    }
    if (!system.settings.constraints.continuation)
        meet(system, partlyFrozen, [&](int atom) { return inverseMassOf(system, atom); }, x);
    return start;
}

std::optional<ConstraintObstacle> obstacleAround(const System& system, int atom) {
    const CoupledSets sets = allSetsOf(ConstraintList::of(system), system.topology.atomCount());
    for (int index = 0; index < sets.count(); ++index) {
        const Set set = sets[index];
        if (std::ranges::none_of(set, [&](const DistanceConstraint& c) { return c.from == atom || c.to == atom; }))
            continue;
        if (const auto triangle = straightTriangleIn(set, nearlyStraight)) return triangle;
        Fitter fitter(system, system.start.x);
        if (!fitter.fit(set, false, met)) return fitter.obstacle(Kind::contradiction, set);
        if (fitter.hasFrozenAtom(set) && !fitter.fit(set, true, met)) return fitter.obstacle(Kind::frozenAtoms, set);
        if (fitter.strainAtStart(fitter.worstOf(set)) > beyondSolvers) return fitter.obstacle(Kind::farStart, set);
    }
    return {};
}

}  // namespace wavemd::md
