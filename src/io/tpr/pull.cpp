#include "io/tpr/source.hpp"
#include "pull/records.hpp"

namespace wavemd::io::tpr {
namespace {

using pull::Geometry;
using pull::Potential;

pull::GroupSettings readPullGroup(Source& source, const std::string& prefix) {
    XdrReader& in = source.in;
    const int atomCount = source.input.system.topology.atomCount();
    pull::GroupSettings group;
    group.atoms.resize(in.count(sizeof(int)));
    for (int& atom : group.atoms) atom = in.index(atomCount, "an atom of a pull group");
    source.record(prefix + "natoms", std::to_string(group.atoms.size()));
    group.weights = in.reals(in.integer());
    in.require(group.weights.empty() || group.weights.size() == group.atoms.size(), "the number of pull weights");
    group.referenceAtom = source.integer(prefix + "pbcatom");
    in.require(group.referenceAtom >= -1 && group.referenceAtom < atomCount, "the reference atom of a pull group");
    return group;
}

void readGroupsUpTo(int count, XdrReader& in, std::size_t groups, pull::CoordinateSettings& coordinate) {
    while (std::ssize(coordinate.groups) < count)
        coordinate.groups.push_back(in.index(groups, "a group of a pull coordinate"));
}

/// `coordinate.groups` may already hold the first two groups.
void readPullGeometry(Source& source, const std::string& prefix, std::size_t groups,
                      pull::CoordinateSettings& coordinate) {
    using enum Geometry;
    XdrReader& in = source.in;
    coordinate.geometry = source.choice<Geometry>(prefix + "geometry", {{"distance", distance},
                                                                        {"direction", direction},
                                                                        {"cylinder", cylinder},
                                                                        {"direction-periodic", directionPeriodic},
                                                                        {"direction-relative", directionRelative},
                                                                        {"angle", angle},
                                                                        {"dihedral", dihedral},
                                                                        {"angle-axis", angleAxis},
                                                                        {"transformation", transformation}});
    const int count = 2 * pull::vectorCountOf(coordinate.geometry);
    in.require(source.has(Version::pullGroupCount) ? in.integer() == count : coordinate.geometry != transformation,
               "the number of a pull coordinate's groups");
    readGroupsUpTo(count, in, groups, coordinate);
    std::string numbers;
    for (const int group : coordinate.groups) numbers += (numbers.empty() ? "" : " ") + std::to_string(group);
    source.record(prefix + "groups", numbers);

    std::string axes = "N N N";
    for (int axis = 0; axis < 3; ++axis) {
        coordinate.dimensions[axis] = in.integer() != 0;
        if (coordinate.dimensions[axis]) axes[2 * static_cast<std::size_t>(axis)] = 'Y';
    }
    source.record(prefix + "dim", axes);
    if (source.has(Version::pullExpression)) coordinate.expression = in.string();
    if (coordinate.geometry == transformation) source.record(prefix + "expression", coordinate.expression);
    coordinate.origin = source.vector(prefix + "origin");
    coordinate.direction = source.vector(prefix + "vec");
}

pull::CoordinateSettings readPullCoordinate(Source& source, const std::string& prefix, std::size_t groups) {
    using enum Potential;
    pull::CoordinateSettings coordinate;
    if (!source.has(Version::pullGroupCount)) readGroupsUpTo(2, source.in, groups, coordinate);
    coordinate.potential = source.choice<Potential>(prefix + "type", {{"umbrella", umbrella},
                                                                      {"constraint", constraint},
                                                                      {"constant-force", constantForce},
                                                                      {"flat-bottom", flatBottom},
                                                                      {"flat-bottom-high", flatBottomHigh},
                                                                      {"external-potential", external}});
    if (coordinate.potential == external) source.record(prefix + "potential-provider", source.in.string());
    readPullGeometry(source, prefix, groups, coordinate);
    source.boolean(prefix + "start");
    coordinate.initial = source.real(prefix + "init");
    coordinate.rate = source.real(prefix + "rate");
    coordinate.forceConstant = source.real(prefix + "k");
    const bool perturbs = source.input.system.settings.alchemy.perturbs();
    const double ofStateB = perturbs ? source.real(prefix + "kB") : source.in.real();
    if (perturbs) coordinate.forceConstantChange = ofStateB - coordinate.forceConstant;
    return coordinate;
}

}  // namespace

void readPull(Source& source) {
    pull::Settings& settings = source.input.pull.emplace();
    const int groups = source.natural("pull-ngroups");
    const int coordinates = source.natural("pull-ncoords");
    source.in.require(groups > 0 && coordinates > 0, "the number of pull groups or coordinates");
    settings.cylinderRadius = source.real("pull-cylinder-r");
    settings.constraintTolerance = source.real("pull-constr-tol");
    settings.printCentres = source.boolean("pull-print-COM");
    if (!source.has(Version::onePullCentreSwitch)) source.in.boolean();  // pull-print-com2
    settings.printReference = source.boolean("pull-print-ref-value");
    settings.printComponents = source.boolean("pull-print-components");
    settings.valueInterval = source.natural("pull-nstxout");
    settings.forceInterval = source.natural("pull-nstfout");
    settings.referencePreviousStep =
        source.has(Version::pullPreviousCentre) && source.boolean("pull-pbc-ref-prev-step-com");
    for (int i = 0; i < groups; ++i)
        settings.groups.push_back(readPullGroup(source, "pull-group" + std::to_string(i) + "-"));
    for (int i = 1; i <= coordinates; ++i) {
        settings.coordinates.push_back(readPullCoordinate(source, "pull-coord" + std::to_string(i) + "-", groups));
    }
    if (!source.has(Version::pullAverages)) return;
    settings.averageValues = source.boolean("pull-xout-average");
    settings.averageForces = source.boolean("pull-fout-average");
}

}  // namespace wavemd::io::tpr
