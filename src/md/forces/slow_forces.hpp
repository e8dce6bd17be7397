#pragma once

#include "md/atoms/atoms.hpp"

namespace wavemd::md {

/// One item a slot: adds a multiple of the slow forces of mts to the others.
struct AddSlowForces {
    ForceSums slow, all;
    float weight;
    bool keeps;  // the slow ones
};

}  // namespace wavemd::md
