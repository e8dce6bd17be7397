#pragma once

#include <array>
#include <cstdint>

namespace wavemd::md {

enum class FaultKind : int {
    none,
    notFinite,    // subjects: the atom
    boxTooSmall,  // values: the box's shortest width and the cut-off, in nm
    constraint,   // subjects: two atoms whose constraint could not be met
    wall,         // subjects: an atom beyond a wall
    pull,         // a bias explains the subjects and values of its own kind
    awh,
    overstretched,  // subjects: the atoms of a FENE bond or a tabulated one
};

/// The first thing that went wrong on the device. The host reads it whenever it waits for the device anyway.
/// Atoms count from 0.
struct Fault {
    FaultKind kind;
    std::array<int, 3> subjects;
    std::array<float, 2> values;
    std::int64_t step;

    /// Not 0 once the move of `outrunStep` has taken an atom beyond its Leeway. That is no failure, but it makes all
    /// later steps void, with their faults and records: the host goes back and takes them with a new pair list.
    int outrun;
    std::int64_t outrunStep;

    /// A minimiser can try a shorter move.
    bool spoilsOnlyTheMove() const {
        return kind == FaultKind::constraint || kind == FaultKind::notFinite || kind == FaultKind::overstretched;
    }
};

}  // namespace wavemd::md
