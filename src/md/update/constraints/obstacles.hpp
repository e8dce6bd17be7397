#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "md/model/system.hpp"

// What the topology and the starting structure say about constraints that are hard or impossible to meet.
namespace wavemd::md {

struct ConstraintObstacle {
    enum class Kind : std::uint8_t {
        straightTriangle,  // atoms: its three, the middle one second
        contradiction,     // no positions at all have the lengths
        frozenAtoms,       // the lengths could be met if no atom were frozen
        farStart,          // the lengths can be met, but the start is far from that
    };
    Kind kind;
    std::array<int, 3> atoms;         // the first two are those of the constraint that is furthest from its length
    double distance = 0, length = 0;  // of those two, at the start
};

struct PreparedStart {
    Configuration configuration;
    std::optional<ConstraintObstacle> obstacle;  // with one, the run cannot start
};

/// The system's start, made fit for the solvers of a step, which only make small corrections to atoms that can move.
/// Unless the run is a continuation, the constraints between frozen atoms are met, and so are small errors of partly
/// frozen ones, as in GROMACS. A minimiser also gets every set of constraints repaired that is far from its lengths.
PreparedStart prepareStart(const System& system);

/// What may have caused a failure in the set of constraints that holds `atom`.
std::optional<ConstraintObstacle> obstacleAround(const System& system, int atom);

}  // namespace wavemd::md
