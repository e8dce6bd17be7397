#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pull/tables.hpp"

namespace wavemd::md {
struct System;
}

namespace wavemd::pull {

struct Member {
    int atom = 0;
    int site = 0;
    double share = 0;
    double mobility = 0;  // its displacement for each unit of its site's; 0 if no constraint moves the site
};

/// The settings, checked and laid out for the stages.
struct Model {
    Settings settings;
    Constants constants;
    std::vector<Site> sites;
    std::vector<Member> members;
    std::vector<Use> uses;
    std::vector<Coordinate> coordinates;
    std::vector<Node> nodes;
    std::vector<double> groupMasses;
    bool constrains = false;
    bool dynamic = true;  // a minimisation has no time and no rows

    /// The sites that have a previous centre: all groups, or none.
    std::size_t previousCentreCount() const { return settings.referencePreviousStep ? settings.groups.size() : 0; }
    bool moves(const Coordinate& coordinate) const;
};

/// Throws an Error that names the group or the coordinate.
Model makeModel(const Settings& settings, const md::System& system);

std::vector<std::string> describe(const Model& model);
std::string explain(const Model& model, const Complaint& complaint, std::int64_t step);

}  // namespace wavemd::pull
