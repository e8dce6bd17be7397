#pragma once

#include "md/neighbours/verlet_buffer.hpp"

namespace wavemd::md {

struct System;
struct ForceOptions;

/// How long the two lists last and how far they reach, in steps and nm.
struct ListSchedule {
    int searchInterval = 1, pruneInterval = 1;
    double cutOff = 0, outerRadius = 0, innerRadius = 0;
    ListErrors errors;  // of both lists together; zeros where the input has no tolerance
};

/// The cheapest schedule that keeps the input's tolerances, by a model of the kernels' work. It depends on the system
/// alone, never on a timing. An nstlist of 1 is kept, and so is any without a thermostat or with deform. `density` is
/// in atoms/nm^3.
ListSchedule chooseListSchedule(const System& system, const ForceOptions& options, double density);

}  // namespace wavemd::md
