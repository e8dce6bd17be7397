#include "pull/model.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "md/model/system.hpp"
#include "md/model/units.hpp"

namespace wavemd::pull {
namespace {

void checkCoordinate(const Settings& settings, int index) {
    const CoordinateSettings& given = settings.coordinates[index];
    const bool constrainable = given.geometry == Geometry::distance || given.geometry == Geometry::direction ||
                               given.geometry == Geometry::directionPeriodic;
    if (given.potential == Potential::constraint && !constrainable) {
        throw Error(fmt::format(
            "pull-coord{}-type = constraint needs the geometry distance, direction or direction-periodic.", index + 1));
    }
    const int needed = 2 * vectorCountOf(given.geometry);
    if (std::ssize(given.groups) < needed) {
        throw Error(fmt::format("Pull coordinate {} has {} groups, and its geometry needs {}.", index + 1,
                                given.groups.size(), needed));
    }
    for (const int group : std::span(given.groups).first(needed)) {
        if (group < 0 || group >= std::ssize(settings.groups)) {
            throw Error(fmt::format("Pull coordinate {} uses group {}, which does not exist.", index + 1, group));
        }
        if (group > 0 && settings.groups[group].atoms.empty()) {
            throw Error(fmt::format("Pull group {} has no atoms.", group));
        }
    }
    if (given.geometry == Geometry::cylinder && (given.groups[0] == 0 || !(settings.cylinderRadius > 0))) {
        throw Error(
            fmt::format("The cylinder of pull coordinate {} needs a first group with atoms, and a "
                        "pull-cylinder-r above 0.",
                        index + 1));
    }
}

void addExpression(Model& model, int index, Coordinate& coordinate) {
    const std::string& text = model.settings.coordinates[index].expression;
    std::vector<Node> nodes;
    try {
        nodes = compileExpression(text, index);
    } catch (const Error& error) {
        throw Error(
            fmt::format("pull-coord{}-expression = {} is not valid: {}. It may use t and the coordinates that "
                        "come before it; positions count from 0.",
                        index + 1, text, error.what()));
    }
    for (const Node& node : nodes) {
        if (node.operation == Operation::coordinate && model.coordinates[node.a].potential == Potential::constraint) {
            throw Error(fmt::format("pull-coord{}-expression uses x{}, which is a constraint and can take no force.",
                                    index + 1, node.a + 1));
        }
    }
    coordinate.firstNode = static_cast<int>(model.nodes.size());
    model.nodes.insert(model.nodes.end(), nodes.begin(), nodes.end());
    coordinate.endNode = static_cast<int>(model.nodes.size());
    model.constants.transforms = true;
}

void addCoordinate(Model& model, int index) {
    checkCoordinate(model.settings, index);
    const CoordinateSettings& given = model.settings.coordinates[index];
    const double unit = isAngle(given.geometry) ? md::radiansPerDegree : 1;
    Coordinate coordinate{.potential = given.potential,
                          .geometry = given.geometry,
                          .vectorCount = vectorCountOf(given.geometry),
                          .mask = given.dimensions.as<double>(),
                          .direction = given.direction,
                          .initial = given.initial * unit,
                          .rate = given.rate * unit,
                          .forceConstant = given.forceConstant,
                          .forceConstantChange = given.forceConstantChange};
    std::copy_n(given.groups.begin(), 2 * coordinate.vectorCount, coordinate.sites.begin());
    if (coordinate.sites[0] == 0) coordinate.origin = given.origin;
    if (given.geometry == Geometry::transformation) addExpression(model, index, coordinate);
    if (given.geometry == Geometry::cylinder) {
        coordinate.sites[0] = static_cast<int>(model.sites.size());
        model.sites.push_back({.kind = SiteKind::cylinder, .coordinate = index, .axis = given.direction});
    }
    model.constrains |= given.potential == Potential::constraint;
    model.coordinates.push_back(coordinate);
}

void listUses(Model& model) {
    std::vector<std::vector<Use>> usesOfSite(model.sites.size());
    for (int index = 0; index < std::ssize(model.coordinates); ++index) {
        const Coordinate& coordinate = model.coordinates[index];
        for (int place = 0; place < 2 * coordinate.vectorCount; ++place) {
            usesOfSite[coordinate.sites[place]].push_back({index, place});
        }
    }
    for (std::size_t site = 0; site < model.sites.size(); ++site) {
        model.sites[site].firstUse = static_cast<int>(model.uses.size());
        model.uses.insert(model.uses.end(), usesOfSite[site].begin(), usesOfSite[site].end());
        model.sites[site].endUse = static_cast<int>(model.uses.size());
    }
}

/// Not 0 along each dimension in which a site is pulled.
Double3 pulledDimensions(const Model& model, const Site& site, bool constraintsOnly) {
    Double3 pulled;
    for (int at = site.firstUse; at < site.endUse; ++at) {
        const Coordinate& coordinate = model.coordinates[model.uses[at].coordinate];
        if (!constraintsOnly || coordinate.potential == Potential::constraint) pulled += coordinate.mask;
    }
    return pulled;
}

void checkGroup(const GroupSettings& group, int number, int atomCount) {
    if (!group.weights.empty() && group.weights.size() != group.atoms.size()) {
        throw Error(fmt::format("Pull group {} has {} atoms and {} weights.", number, group.atoms.size(),
                                group.weights.size()));
    }
    const auto outside = [&](int atom) { return atom < 0 || atom >= atomCount; };
    if (std::ranges::any_of(group.atoms, outside) || group.referenceAtom >= atomCount) {
        throw Error(fmt::format("Pull group {} names an atom that is not among the system's {}.", number, atomCount));
    }
}

Double3 cosineAxis(const Double3& pulled, const GroupSettings& group, int number, const md::System& system) {
    const Double3 axis = Vec3<bool>{pulled.x != 0, pulled.y != 0, pulled.z != 0}.as<double>();
    const Double3 column = system.start.box * axis;
    const bool periodic = axis.z == 0 || system.settings.periodicAxes == 3;
    if (norm2(axis) != 1 || !periodic || scaled(column, axis) != column || !group.weights.empty()) {
        throw Error(
            fmt::format("pull-group{0}-pbcatom = -1 asks for cosine weights. They need pulling in one periodic "
                        "dimension that no other box vector has a part in, and no pull-group{0}-weights.",
                        number));
    }
    return axis;
}

bool isFrozen(const GroupSettings& group, const Double3& dimensions, const md::System& system) {
    const std::vector<Vec3<bool>>& frozenAxes = system.settings.frozenAxes;
    return std::ranges::any_of(group.atoms, [&](int atom) {
        const int number = system.topology.freezeGroups.of(atom);
        return number < std::ssize(frozenAxes) && dot(frozenAxes[number].as<double>(), dimensions) > 0;
    });
}

void addMembers(Model& model, int index, int number, const md::System& system) {
    const GroupSettings& group = model.settings.groups[number];
    Site& site = model.sites[index];
    const Double3 constrained = pulledDimensions(model, site, true);
    const bool weighted = site.kind != SiteKind::cylinder && !group.weights.empty();
    const auto weightOf = [&](std::size_t k) { return weighted ? group.weights[k] : 1.0; };
    double mass = 0;
    double weightedMass = 0;
    double squaredMass = 0;
    for (std::size_t k = 0; k < group.atoms.size(); ++k) {
        const double atomMass = system.topology.masses[group.atoms[k]];
        mass += atomMass;
        weightedMass += atomMass * weightOf(k);
        squaredMass += atomMass * weightOf(k) * weightOf(k);
    }
    site.constrained = norm2(constrained) > 0;
    const bool massless = !(std::abs(weightedMass) > 0);
    if (massless && (group.atoms.size() > 1 || site.constrained)) {
        throw Error(fmt::format("The total{} mass of pull group {} is zero.", weighted ? " weighted" : "", number));
    }
    const bool movable = site.constrained && !isFrozen(group, constrained, system);
    if (movable) site.inverseMass = squaredMass / (weightedMass * weightedMass);
    site.firstMember = static_cast<int>(model.members.size());
    for (std::size_t k = 0; k < group.atoms.size(); ++k) {
        const double share = massless ? 1 : system.topology.masses[group.atoms[k]] * weightOf(k) / weightedMass;
        model.members.push_back({group.atoms[k], index, share, movable ? weightOf(k) * weightedMass / squaredMass : 0});
    }
    site.endMember = static_cast<int>(model.members.size());
    model.groupMasses[number] = mass;
}

void fillSite(Model& model, int index, const md::System& system) {
    Site& site = model.sites[index];
    const bool cylinder = site.kind == SiteKind::cylinder;
    const int number = cylinder ? model.settings.coordinates[site.coordinate].groups[0] : index;
    const GroupSettings& group = model.settings.groups[number];
    if (number == 0 || site.firstUse == site.endUse) return;
    checkGroup(group, number, system.topology.atomCount());
    if (!cylinder) {
        site.referenceAtom = group.atoms.size() == 1 ? group.atoms[0] : group.referenceAtom;
        site.followsCentre = model.settings.referencePreviousStep && group.atoms.size() > 1;
        if (site.referenceAtom < 0) {
            site.kind = SiteKind::cosine;
            site.axis = cosineAxis(pulledDimensions(model, site, false), group, number, system);
        }
    }
    addMembers(model, index, number, system);
}

void checkConstraints(const Model& model) {
    for (std::size_t index = 0; index < model.coordinates.size(); ++index) {
        const Coordinate& coordinate = model.coordinates[index];
        if (coordinate.potential == Potential::constraint &&
            model.sites[coordinate.sites[0]].inverseMass + model.sites[coordinate.sites[1]].inverseMass == 0) {
            throw Error(fmt::format(
                "Pull coordinate {} is a constraint, but both of its groups are frozen or absolute.", index + 1));
        }
    }
}

Constants constantsOf(const Settings& settings, const md::Settings& run, bool dynamic) {
    return {.startTime = run.startTime,
            .timeStep = run.timeStep,
            .timePerStep = dynamic ? run.timeStep : 0,
            .inverseRadius2 = 1 / (settings.cylinderRadius * settings.cylinderRadius),
            .constraintTolerance = settings.constraintTolerance,
            .valueInterval = settings.valueInterval,
            .forceInterval = settings.forceInterval,
            .averageValues = settings.averageValues && settings.valueInterval > 0,
            .averageForces = settings.averageForces && settings.forceInterval > 0,
            .groupCount = static_cast<int>(settings.groups.size())};
}

}  // namespace

bool Model::moves(const Coordinate& coordinate) const {
    return (coordinate.rate != 0 && coordinate.potential != Potential::constantForce) ||
           std::any_of(nodes.begin() + coordinate.firstNode, nodes.begin() + coordinate.endNode,
                       [](const Node& node) { return node.operation == Operation::time; });
}

Model makeModel(const Settings& settings, const md::System& system) {
    Model model{.settings = settings, .dynamic = !system.settings.minimises()};
    model.constants = constantsOf(settings, system.settings, model.dynamic);
    model.sites.resize(settings.groups.size());
    model.groupMasses.resize(settings.groups.size());
    for (int index = 0; index < std::ssize(settings.coordinates); ++index) addCoordinate(model, index);
    listUses(model);
    for (int index = 0; index < std::ssize(model.sites); ++index) fillSite(model, index, system);
    if (model.members.empty()) throw Error("pull = yes, but no pull coordinate has a group with atoms.");
    checkConstraints(model);
    return model;
}

}  // namespace wavemd::pull
