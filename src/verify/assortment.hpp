#pragma once

#include "md/model/system.hpp"

namespace wavemd::verify {

/// Argon atoms, most of which carry light, charged atoms on constraints.
enum class Molecule : std::uint8_t { atom, pair, starOfTwo, starOfThree, triangle, network, count };

/// Several molecules of each kind in a reaction field. With sites, the triangles carry none, one or two that the update
/// places itself, and the networks carry every kind of virtual site, and sites that are built from sites.
md::System makeAssortment(bool withSites);

/// The argon atom of the first molecule of a kind. The atoms that it carries follow it.
int centreOf(const md::System& system, Molecule kind);

}  // namespace wavemd::verify
