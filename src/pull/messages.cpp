#include <fmt/format.h>

#include <algorithm>

#include "md/model/units.hpp"
#include "pull/model.hpp"

namespace wavemd::pull {
namespace {

std::string groupsOf(const Model& model, int index) {
    const int count = 2 * model.coordinates[index].vectorCount;
    const CoordinateSettings& given = model.settings.coordinates[index];
    if (count == 0) return fmt::format("expression {}", given.expression);
    return fmt::format("groups {}", fmt::join(std::span(given.groups).first(count), " "));
}

std::string troubleText(const Model& model, const Complaint& complaint) {
    const CoordinateSettings& given = model.settings.coordinates[complaint.coordinate];
    const std::size_t place = 2 * static_cast<std::size_t>(complaint.vector);
    switch (complaint.trouble) {
        case Trouble::tooFar:
            return fmt::format(
                "Distance between pull groups {} and {} ({:.6f} nm) is larger than 0.49 times the box size ({:.6f} "
                "nm), "
                "so another periodic image would soon be nearer. Use a larger box{}.",
                given.groups[place], given.groups[place + 1], complaint.first, complaint.second,
                given.geometry == Geometry::direction ? ", or the geometry direction-periodic" : "");
        case Trouble::notFinite: return "Its value or its force is not finite.";
        case Trouble::impossibleReference:
            return isAngle(given.geometry)
                       ? fmt::format("Its reference angle ({:g} degrees) is outside the range from 0 to 180.",
                                     complaint.first / md::radiansPerDegree)
                       : fmt::format("Its reference distance ({:g} nm) is negative.", complaint.first);
        case Trouble::emptyCylinder:
            return fmt::format(
                "No atom of pull group {} is inside its cylinder. The first group has to cover the plane.",
                given.groups[0]);
        default:
            return fmt::format("Its constraint could not be met: the value is {:g} nm and should be {:g} nm.",
                               complaint.first, complaint.second);
    }
}

}  // namespace

std::vector<std::string> describe(const Model& model) {
    std::vector<std::string> lines;
    const auto constraints = std::ranges::count(model.coordinates, Potential::constraint, &Coordinate::potential);
    if (constraints < std::ssize(model.coordinates)) lines.emplace_back("Will apply potential COM pulling");
    if (constraints > 0) lines.emplace_back("Will apply constraint COM pulling");
    const auto counted = [](std::size_t count, const char* noun) {
        return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
    };
    lines.push_back(fmt::format("with {} and {}", counted(model.coordinates.size(), "pull coordinate"),
                                counted(model.settings.groups.size() - 1, "group")));
    if (model.sites[0].endUse > model.sites[0].firstUse) lines.emplace_back("with an absolute reference");
    for (std::size_t group = 1; group < model.settings.groups.size(); ++group) {
        lines.push_back(fmt::format("Pull group {}: {:5} atoms, mass {:9.3f}{}", group,
                                    model.settings.groups[group].atoms.size(), model.groupMasses[group],
                                    model.sites[group].kind == SiteKind::cosine ? ", with cosine weights" : ""));
    }
    if (model.constants.transforms)
        lines.emplace_back("Expressions have exact derivatives; pull-coord?-dx is not used");
    return lines;
}

std::string explain(const Model& model, const Complaint& complaint, std::int64_t step) {
    return fmt::format("Pull coordinate {} ({}) failed at step {}. {}", complaint.coordinate + 1,
                       groupsOf(model, complaint.coordinate), step, troubleText(model, complaint));
}

}  // namespace wavemd::pull
