#pragma once

namespace wavemd::md {

struct ForceOptions {
    int searchInterval = 0;          // steps between searches; 0 leaves the choice to the force field
    bool everyStepSearches = false;  // minimisation and reruns: the list needs no buffer
};

}  // namespace wavemd::md
