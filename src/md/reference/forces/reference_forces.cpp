#include "md/reference/forces/reference_forces.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "md/forces/corrections/dispersion.hpp"
#include "md/forces/corrections/ewald_terms.hpp"
#include "md/forces/external/formulas.hpp"
#include "md/model/multiple_steps.hpp"
#include "md/model/perturbation.hpp"
#include "md/model/whole_molecules.hpp"
#include "md/reference/forces/parts.hpp"

namespace wavemd::md {
namespace reference {
namespace {

Frame frameOf(const System& system, std::span<const Double3> x, const Tensor& box) {
    return {&system, x, Box<double>::from(box, system.settings.periodicAxes)};
}

void addWall(const Frame& frame, int side, ForceResult& result) {
    const Topology& topology = frame.system->topology;
    const WallSettings& walls = frame.system->settings.walls;
    const Wall& wall = walls.sides[side];
    const int wallGroup = topology.energyGroups.count() - static_cast<int>(walls.sides.size()) + side;
    for (int atom = 0; atom < topology.atomCount(); ++atom) {
        const auto coefficients =
            wallCoefficients<double>(walls.kind, wall, topology.lj(wall.ljType, topology.ljTypes[atom]));
        if (!coefficients.acts()) continue;
        const double distance = side == 0 ? frame.x[atom].z : frame.box.vectors.z.z - frame.x[atom].z;
        if (std::max(distance, walls.linearRadius) <= 0) {
            throw Error(fmt::format("Atom {} is {:.4f} nm beyond a wall. Setting wall-r-linpot lets atoms pass it.",
                                    atom + 1, -distance));
        }
        const WallTerm<double> term = wallTerm(distance, coefficients, wallPower(walls.kind), walls.linearRadius);
        addGroupEnergy(result, topology, GroupPairTerm::ljShortRange, {topology.energyGroups.of(atom), wallGroup},
                       term.energy);
        result.forces[atom].z += side == 0 ? term.force : -term.force;
        result.virial.z.z += term.virial;
    }
}

void addExternal(const Frame& frame, double time, ForceResult& result) {
    const Settings& settings = frame.system->settings;
    for (int side = 0; side < std::ssize(settings.walls.sides); ++side) addWall(frame, side, result);
    Double3 field;
    for (int axis = 0; axis < 3; ++axis) field[axis] = fieldForce<double>(settings.electricField[axis], time);
    for (std::size_t atom = 0; atom < frame.x.size(); ++atom) {
        result.forces[atom] += field * frame.system->topology.charges[atom];
    }
}

void addDipoleTerm(const Frame& frame, ForceResult& result) {
    const DipoleTerm term = dipoleTerm(*frame.system);
    if (!term.present()) return;
    std::vector<Double3> x;
    for (const Double3& position : frame.x) x.push_back(frame.box.wrapped(position));
    if (term.needsWholeMolecules()) {
        for (const auto [atom, parent] : moleculeTrees(frame.system->topology)) {
            if (parent >= 0) x[atom] = x[parent] + frame.box.nearestImage(x[atom] - x[parent]);
        }
    }
    const std::vector<float>& charges = frame.system->topology.charges;
    ChargeMoments moments;
    for (std::size_t atom = 0; atom < x.size(); ++atom) {
        moments.dipole += x[atom] * charges[atom];
        moments.zSquared += charges[atom] * x[atom].z * x[atom].z;
    }
    result.energy(EnergyTerm::coulombReciprocal) += term.energy(moments, frame.box.volume(), frame.box.vectors.z.z);
    for (std::size_t atom = 0; atom < x.size(); ++atom) {
        result.forces[atom] += term.force(moments.dipole, 1 / frame.box.volume(), x[atom].z) * charges[atom];
    }
}

void addCorrections(const Frame& frame, ForceResult& result) {
    const double volume = frame.box.volume();
    if (volume == 0) return;  // pbc = xy needs no height
    const DispersionTail tail = dispersionTail(*frame.system);
    const Background background = backgroundOf(*frame.system);
    result.energy(EnergyTerm::dispersionCorrection) += tail.energy(volume);
    result.energy(EnergyTerm::coulombReciprocal) += background.energy(volume);
    result.virial += diagonalMatrix(Double3{1, 1, 1} * (tail.virial(volume) + background.virial(volume)));
    addDipoleTerm(frame, result);
}

void addLongRange(const Frame& frame, double time, const ForceParts& parts, ForceResult& result) {
    if (parts.reciprocal) addMeshes(frame, result);
    if (parts.external) addExternal(frame, time, result);
    if (parts.corrections) addCorrections(frame, result);
}

}  // namespace

ForceResult emptyResult(const Topology& topology) {
    ForceResult result;
    result.forces.resize(topology.atomCount());
    if (topology.energyGroups.count() > 1)
        result.groupPairEnergies.resize(groupPairCount(topology.energyGroups.count()));
    return result;
}

void addResult(const ForceResult& part, double weight, ForceResult& sum) {
    for (std::size_t i = 0; i < sum.forces.size(); ++i) sum.forces[i] += part.forces[i] * weight;
    for (int term = 0; term < energyTermCount; ++term) sum.energies[term] += part.energies[term] * weight;
    for (std::size_t pair = 0; pair < sum.groupPairEnergies.size(); ++pair) {
        for (int term = 0; term < groupPairTermCount; ++term) {
            sum.groupPairEnergies[pair][term] += part.groupPairEnergies[pair][term] * weight;
        }
    }
    sum.virial += part.virial * weight;
}

void addGroupEnergy(ForceResult& result, const Topology& topology, GroupPairTerm term, const Int2& groups,
                    double energy) {
    constexpr std::array totals{EnergyTerm::coulombShortRange, EnergyTerm::ljShortRange, EnergyTerm::coulomb14,
                                EnergyTerm::lj14};
    result.energy(totals[static_cast<int>(term)]) += energy;
    if (result.groupPairEnergies.empty()) return;
    const int pair = groupPairIndex(groups.x, groups.y, topology.energyGroups.count());
    result.groupPairEnergies[pair][static_cast<int>(term)] += energy;
}

}  // namespace reference

struct ReferenceForces::Perturbation {
    System plainPart;
    MixedLists<double> lists;
    std::vector<std::pair<Lambda, Ends<System>>> longRange;
};

ReferenceForces::ReferenceForces(const System& system) : system_(&system) {
    if (!system.settings.alchemy.perturbs()) return;
    Perturbation parts{unperturbedPart(system), MixedLists<double>::of(system)};
    for (const Lambda which : {Lambda::coulomb, Lambda::vdw}) {
        parts.longRange.emplace_back(which, Ends<System>{withLongRangeOf(endState(system, 0), which),
                                                         withLongRangeOf(endState(system, 1), which)});
    }
    perturbation_ = std::make_shared<Perturbation>(std::move(parts));
}

const System& ReferenceForces::plainPart() const { return perturbation_ ? perturbation_->plainPart : *system_; }

ForceResult ReferenceForces::compute(std::span<const Double3> x, const Tensor& box, double time,
                                     const ForceParts& parts, const std::optional<Lambdas>& lambdas) const {
    using namespace reference;
    const Frame frame = frameOf(plainPart(), x, box);
    ForceResult result = emptyResult(system_->topology);
    result.alchemy.curvedDifferences.resize(system_->settings.alchemy.states.size());
    if (parts.shortRange) addShortRange(frame, result);
    if (!perturbation_ && parts.reciprocal) addMeshes(frame, result);
    if (parts.bonded) addBonded(frame, result);
    if (parts.bonded) addPolymerTerms(frame, {}, false, result);
    if (!perturbation_) {
        addLongRange(frame, time, {.external = parts.external, .corrections = parts.corrections}, result);
        return result;
    }
    const Lambdas now = result.alchemy.lambdas = lambdas.value_or(system_->settings.startLambdas());
    if (parts.perturbed) addPerturbed(frameOf(*system_, x, box), perturbation_->lists, now, result);
    if (parts.perturbed) addPolymerTerms(frameOf(*system_, x, box), now, true, result);
    for (const auto& [which, ends] : perturbation_->longRange) {
        for (const int end : {0, 1}) {
            ForceResult own = emptyResult(system_->topology);
            addLongRange(frameOf(ends.at(end), x, box), time, parts, own);
            addResult(own, end == 0 ? 1 - now[which] : now[which], result);
            result.alchemy.linearSlopes[which] += end == 0 ? -own.potential() : own.potential();
        }
    }
    return result;
}

std::vector<Double3> ReferenceForces::slowForces(std::span<const Double3> x, const Tensor& box,
                                                 const Lambdas& lambdas) const {
    const MultipleSteps& steps = system_->settings.multipleSteps;
    const ForceParts parts{.shortRange = steps.slows(SlowForce::nonbonded), .reciprocal = true, .corrections = true};
    ForceResult result = compute(x, box, 0, parts, lambdas);
    if (!slowsListedKinds(steps)) return result.forces;
    const System listed = withListedLevel(*system_, true);
    reference::addResult(ReferenceForces(listed).compute(x, box, 0, {.bonded = true}), 1, result);
    return result.forces;
}

std::vector<Double3> ReferenceForces::localForcesOn(std::span<const int> atoms, std::span<const Double3> x,
                                                    const Tensor& box) const {
    std::vector<Double3> forces = reference::shortRangeForcesOn(reference::frameOf(plainPart(), x, box), atoms);
    const ForceResult listed = compute(x, box, 0, {.bonded = true, .perturbed = true});
    for (std::size_t i = 0; i < atoms.size(); ++i) forces[i] += listed.forces[atoms[i]];
    return forces;
}

std::vector<double> ReferenceForces::pairForceMagnitudes(std::span<const Double3> x, const Tensor& box) const {
    return reference::shortRangeMagnitudes(reference::frameOf(*system_, x, box));
}

std::vector<Double3> inDouble(std::span<const Float3> vectors) {
    std::vector<Double3> result;
    result.reserve(vectors.size());
    for (const Float3& v : vectors) result.push_back(v.as<double>());
    return result;
}

}  // namespace wavemd::md
