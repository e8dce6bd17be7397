#include "md/forces/bonded/restraints.hpp"

#include "base/error.hpp"

namespace wavemd::md {
namespace {

Double3 axesOf(FlatBottomShape shape) {
    switch (shape) {
        case FlatBottomShape::sphere: return {1, 1, 1};
        case FlatBottomShape::layerX: return {1, 0, 0};
        case FlatBottomShape::layerY: return {0, 1, 0};
        case FlatBottomShape::layerZ: return {0, 0, 1};
        case FlatBottomShape::cylinderX: return {0, 1, 1};
        case FlatBottomShape::cylinderY: return {1, 0, 1};
        case FlatBottomShape::cylinder:
        case FlatBottomShape::cylinderZ: return {1, 1, 0};
    }
    throw Error("A flat-bottomed position restraint has a geometry outside 1 to 8.");
}

Double3 restraintCentre(const System& system, int atom) {
    const std::vector<Double3>& centres = system.settings.barostat.restraintCentres;
    const std::size_t group = centres.size() > 1 ? system.topology.motionRemovalGroups.of(atom) : 0;
    if (group >= centres.size()) {
        throw Error("With refcoord-scaling = com, restrained atom " + std::to_string(atom + 1) +
                    " has no centre of mass to refer to: it is in none of the comm-grps.");
    }
    return centres[group];
}

template <class Real>
PositionRestraint<Real> anchored(const System& system, int atom, const Double3& reference) {
    const Double3 periodic{1, 1, system.settings.periodicAxes == 3 ? 1. : 0.};
    Double3 fraction;
    Double3 offset = reference;
    if (system.settings.barostat.referenceScaling == ReferenceScaling::all) {
        fraction = scaled(reference, periodic);
        offset -= fraction;
    } else if (system.settings.barostat.referenceScaling == ReferenceScaling::centreOfMass) {
        fraction = scaled(restraintCentre(system, atom), periodic);
    }
    return {.fraction = fraction.as<Real>(), .offset = offset.as<Real>(), .atom = atom};
}

}  // namespace

template <class Real>
std::vector<PositionRestraint<Real>> positionRestraints(const System& system) {
    std::vector<PositionRestraint<Real>> restraints;
    for (const InteractionKind kind : {InteractionKind::positionRestraint, InteractionKind::flatBottomRestraint}) {
        const InteractionList& list = system.topology.interactions[kind];
        for (std::size_t i = 0; i < list.size(); ++i) {
            const InteractionParameters& p = list.parametersOf(i);
            auto& restraint = restraints.emplace_back(anchored<Real>(system, list.atoms(i)[0], {p[0], p[1], p[2]}));
            restraint.flatBottom = kind == InteractionKind::flatBottomRestraint;
            const Double3 k = restraint.flatBottom ? axesOf(static_cast<FlatBottomShape>(std::lround(p[5]))) * p[4]
                                                   : Double3{p[3], p[4], p[5]};
            restraint.k = k.as<Real>();
            restraint.radius = restraint.flatBottom ? Real(p[3]) : 0;
        }
    }
    return restraints;
}
template std::vector<PositionRestraint<float>> positionRestraints(const System&);
template std::vector<PositionRestraint<double>> positionRestraints(const System&);

}  // namespace wavemd::md
