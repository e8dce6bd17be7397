#pragma once

namespace wavemd::md {

struct ForceOptions {
    int searchInterval = 0;          // steps between searches; 0 leaves the choice to the force field
    bool everyStepSearches = false;  // minimisation and reruns: the list needs no buffer
    int cellsPerCell = 1;            // makes the sort finer, where a small system has too few cells for its domains
    int regions = 1;                 // that share the pairs
};

}  // namespace wavemd::md
