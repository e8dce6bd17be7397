#pragma once

#include <vector>

// A pair that a list lacks was at least the list's radius apart when the list was made. It cannot reach its repulsive
// core as long as each of the two atoms stays within (radius - core) / 2 of where it was: that is the atom's leeway.
namespace wavemd::md {

struct ListSchedule;
struct System;

/// For each LJ type, the largest distance in nm at which it repels any atom by a tenth of kT; at most the cut-off.
std::vector<double> repulsiveCores(const System& system);

/// How far atoms may move before a search has to come early. The update keeps the account.
///
/// The inner list is pruned anew at other steps for each cluster, so its leeway is shared out: most of it evenly among
/// the steps that it serves, and the rest for all that an atom's moves exceed this stride by until the next search.
struct Leeway {
    static constexpr double evenShare = 0.75;

    std::vector<float> ofAtom;  // nm from its place at the search
    float stride;               // nm a step
    float penalty;              // what an atom loses of its leeway for each nm by which a move exceeds the stride

    static Leeway of(const System& system, const ListSchedule& schedule);
};

}  // namespace wavemd::md
