#include "md/reference/reference_atoms.hpp"

#include <utility>

#include "md/update/coupling/coupler.hpp"

namespace wavemd::md {
namespace {

template <class T>
using HostSpan = std::span<T>;

struct HostSums {
    std::span<double> measures;
    std::span<const double> totals;

    double take(int index) const { return std::exchange(measures[index], 0); }
    double forceVirial(int element) const { return totals[TotalIndex::virial(0, element)]; }
};

template <std::size_t Count>
void addAt(std::vector<double>& sums, int first, const std::array<double, Count>& terms) {
    for (std::size_t k = 0; k < Count; ++k) sums[first + k] += terms[k];
}

/// A device solves sets of up to three constraints exactly, and the others by LINCS.
void markNetworks(ConstraintList& constraints, int atomCount) {
    const CoupledSets sets(constraints, atomCount);
    std::vector<bool> inNetwork(atomCount);
    for (int set = 0; set < sets.count(); ++set) {
        for (const DistanceConstraint& c : sets[set]) inNetwork[c.from] = sets[set].size() > 3;
    }
    for (DistanceConstraint& c : constraints.mobile) c.hasNominalLever = inNetwork[c.from];
}

}  // namespace

ReferenceAtoms::ReferenceAtoms(const System& system)
    : constraints(ConstraintList::of(system)),
      sites(SiteList::of(system.topology)),
      totals(TotalIndex::groupPair(0, {})),
      parameters_(couplingParameters(system)),
      drive_(Drive<double>::of(system)),
      settings_(system.settings),
      perturbedAtoms_(system.topology.perturbedAtoms),
      masses_(system.topology.masses.begin(), system.topology.masses.end()),
      motions_(bulkMotions<double>(system)),
      annealingPoints_(annealingPoints(system.settings)),
      measures_(MeasureIndex{static_cast<int>(system.settings.thermostat.groups.size())}.momentum(
          static_cast<int>(motions_.size()))) {
    for (int atom = 0; atom < system.topology.atomCount(); ++atom) {
        inverseMasses_.push_back(inverseMassOf(system, atom));
        traits_.push_back(AtomTraits::of(system, atom));
    }
    if (settings_.constraints.algorithm == ConstraintAlgorithm::lincs)
        markNetworks(constraints, system.topology.atomCount());
    if (settings_.integrator == Integrator::stochastic) noise_ = makeNoiseTable();
}

void ReferenceAtoms::load(const RunState& state) {
    const Configuration& from = state.configuration;
    step = state.step;
    lambdas = state.alchemy.lambdas;
    followLambdas(0);
    coupling = CouplingData<double>::from(settings_, state);
    x = v = f = std::vector<Double3>(from.x.size());
    std::ranges::transform(from.x, x.begin(), &Float3::as<double>);
    setVelocities(from.v);
}

void ReferenceAtoms::setVelocities(std::span<const Float3> velocities) {
    for (std::size_t atom = 0; atom < velocities.size(); ++atom) {
        if (inverseMasses_[atom] > 0) v[atom] = traits_[atom].withoutFrozen(velocities[atom].as<double>());
    }
}

void ReferenceAtoms::wrap() {
    const Box<double> periodic = box();
    for (std::size_t atom = 0; atom < x.size(); ++atom) {
        if (parameters_.deforms && inverseMasses_[atom] > 0)
            v[atom] += traits_[atom].withoutFrozen(drive_.onWrapping(x[atom], periodic));
        x[atom] = periodic.wrapped(x[atom]);
    }
}

void ReferenceAtoms::followLambdas(int stepsAhead) {
    if (settings_.minimises()) return;
    for (const PerturbedAtom& each : perturbedAtoms_) {
        const auto mass = mixed<double>({each.mass[0], each.mass[1]}, lambdas[Lambda::mass]);
        const std::size_t group = traits_[each.atom].motionGroup;
        if (group < motions_.size()) motions_[group].mass += mass - masses_[each.atom];
        masses_[each.atom] = mass;
        if (inverseMasses_[each.atom] > 0) inverseMasses_[each.atom] = 1 / mass;
    }
    for (DistanceConstraint& c : constraints.mobile) {
        if (c.change != 0)
            c.length = c.start + (lambdas[Lambda::bonded] + stepsAhead * settings_.alchemy.rate) * c.change;
    }
}

void ReferenceAtoms::addConstraintSums(const ShakeResult& result, double virialFactor) {
    addConstraintVirial(result.stress * virialFactor);
    measures_[MeasureIndex::constraintSlope] += 2 * virialFactor * result.slope;
}

void ReferenceAtoms::move(const Move<double>& move) {
    followLambdas(move.stepsAhead());
    kick(move);
    if (move.projects) {
        project(move.virialFactor);
    } else if (!drift(move)) {
        v.assign(v.size(), {});
    }
    if (move.endsStep) ++step;
}

void ReferenceAtoms::kick(const Move<double>& move) {
    for (std::size_t atom = 0; atom < v.size(); ++atom) {
        const AtomTraits& traits = traits_[atom];
        const double perForce = inverseMasses_[atom] * move.kick;
        if (perForce > 0 && settings_.drive.any() && !settings_.minimises()) {
            const std::vector<Double3>& accelerations = settings_.drive.accelerations;
            v[atom] +=
                drive_.push(move, x[atom], accelerations.empty() ? Double3{} : accelerations[traits.accelerationGroup],
                            coupling.baths[traits.bath].factors, coupling.state);
        }
        const Double3 impulse = perForce > 0 ? f[atom] * perForce : Double3{};
        v[atom] = traits.withoutFrozen(
            move.coupled ? kicked(v[atom], impulse, coupling.baths[traits.bath].factors, coupling.state.drag)
                         : v[atom] * move.keep + impulse);
    }
}

void ReferenceAtoms::project(double virialFactor) {
    const ShakeResult result = shake().rates(v);
    for (std::size_t atom = 0; atom < v.size(); ++atom) v[atom] += traits_[atom].withoutFrozen(result.shifts[atom]);
    if (virialFactor != 0) addConstraintSums(result, virialFactor);
}

bool ReferenceAtoms::drift(const Move<double>& move) {
    const int atoms = static_cast<int>(x.size());
    std::vector<Double3> moves(atoms);
    for (int atom = 0; atom < atoms; ++atom) {
        moves[atom] = v[atom] * move.drift;
        if (!(norm(moves[atom]) < longestMoveOf(settings_))) {
            raise(FaultKind::notFinite, {atom});
            return false;
        }
    }
    if (!constrain(moves, move.perDrift, move.virialFactor)) return false;
    if (move.stochastic) {
        for (int atom = 0; atom < atoms; ++atom) {
            const AtomTraits& traits = traits_[atom];
            const Double3 change =
                traits.withoutFrozen(frictionKick(v[atom], inverseMasses_[atom], coupling.baths[traits.bath].factors,
                                                  noise_, settings_.seed, step, atom));
            v[atom] += change;
            moves[atom] += change * (move.drift / 2);
        }
        if (!constrain(moves, 2 * move.perDrift, 0)) return false;
    }
    for (int atom = 0; atom < atoms; ++atom) x[atom] += traits_[atom].withoutFrozen(moves[atom]);
    return true;
}

bool ReferenceAtoms::constrain(std::vector<Double3>& moves, double perShift, double virialFactor) {
    const ShakeResult result = shake().lengths(moves);
    if (result.failed) {
        raise(FaultKind::constraint, {result.failed->from, result.failed->to});
        return false;
    }
    for (std::size_t atom = 0; atom < x.size(); ++atom) {
        moves[atom] += result.shifts[atom];
        v[atom] += traits_[atom].withoutFrozen(result.shifts[atom]) * perShift;
    }
    addConstraintSums(result, virialFactor);
    return true;
}

void ReferenceAtoms::measure(const CouplingPlan& plan) {
    const MeasureIndex index{static_cast<int>(coupling.baths.size())};
    for (std::size_t atom = 0; atom < x.size(); ++atom) {
        const AtomTraits& traits = traits_[atom];
        const double mass = masses_[atom];
        if (plan.takesKinetic && settings_.drive.flows()) {
            const std::array<double, 10> sums = drive_.sumsOf(x[atom], v[atom], mass, coupling.state);
            for (int k = 0; k < 6; ++k) measures_[MeasureIndex::kinetic(traits.bath) + k] += sums[k];
            for (int k = 0; k < 4; ++k) measures_[MeasureIndex::flow + k] += sums[6 + k];
        } else if (plan.takesKinetic) {
            addAt(measures_, MeasureIndex::kinetic(traits.bath), symmetricProduct(v[atom], mass / 2));
        }
        if (!plan.removesMotion || traits.motionGroup >= motions_.size()) continue;
        const Double3 momentum = v[atom] * mass;
        addAt(measures_, index.momentum(traits.motionGroup), std::array{momentum.x, momentum.y, momentum.z});
        if (parameters_.motionRemoval == MotionRemoval::angular) {
            addAt(measures_, index.moments(traits.motionGroup), momentsOf(x[atom], v[atom], mass));
        }
    }
    for (const PerturbedAtom& each : perturbedAtoms_) {
        if (plan.takesKinetic)
            measures_[MeasureIndex::massSlope] += (each.mass[1] - each.mass[0]) * norm2(v[each.atom]) / 2;
    }
    for (int i = 0; i < constraints.measuredCount && plan.measuresConstraints; ++i) {
        const DistanceConstraint& c = constraints.mobile[i];
        const double deviation =
            (norm(box().nearestImage(x[c.to] - x[c.from])) / c.length - 1) * MeasureIndex::perDeviation;
        measures_[MeasureIndex::squaredDeviation] += deviation * deviation;
    }
}

void ReferenceAtoms::couple(const CouplingPlan& plan) {
    measure(plan);
    Coupler<double, HostSpan, HostSums>{parameters_, coupling.state,   coupling.baths,
                                        motions_,    annealingPoints_, {measures_, totals}}
        .run(plan);
    const double width = shortestWidth(coupling.state.box, parameters_.periodicAxes);
    if (!(width >= 2 * parameters_.cutOff) && fault.kind == FaultKind::none) {
        fault = {
            FaultKind::boxTooSmall, {}, {static_cast<float>(width), static_cast<float>(parameters_.cutOff)}, plan.step};
    }
    for (std::size_t atom = 0; atom < x.size() && plan.changesAtoms(); ++atom) {
        const AtomTraits& traits = traits_[atom];
        const auto motion = traits.motionGroup < motions_.size() ? motions_[traits.motionGroup] : BulkMotion<double>{};
        followCoupling(x[atom], v[atom], traits, plan, coupling.state, coupling.baths[traits.bath], motion,
                       parameters_.motionPeriod);
        if (inverseMasses_[atom] == 0) v[atom] = {};
    }
}

void ReferenceAtoms::placeSites() {
    const Box<double> periodic = box();
    for (const Site<double>& site : sites.sites) {
        const auto armTo = [&](int atom) { return periodic.nearestImage(x[atom] - x[site.origin]); };
        x[site.atom] += periodic.nearestImage(x[site.origin] + siteOffset(site, sites.arms, armTo) - x[site.atom]);
    }
}

void ReferenceAtoms::spreadSites() {
    const Box<double> periodic = box();
    for (auto site = sites.sites.rbegin(); site != sites.sites.rend(); ++site) {
        const auto armTo = [&](int atom) { return periodic.nearestImage(x[atom] - x[site->origin]); };
        const auto add = [&](int atom, const Double3& share) { f[atom] += share; };
        addForceVirial(spreadSiteForce(*site, sites.arms, std::exchange(f[site->atom], {}), armTo, add));
    }
}

void ReferenceAtoms::addTo(std::vector<double>& sums, int first, const Tensor& tensor) {
    for (int k = 0; k < 9; ++k) sums[first + k] += tensor[k / 3][k % 3];
}

void ReferenceAtoms::raise(FaultKind kind, const std::array<int, 3>& subjects) {
    if (fault.kind == FaultKind::none) fault = {kind, subjects, {}, step};
}

}  // namespace wavemd::md
