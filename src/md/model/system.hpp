#pragma once

#include <vector>

#include "base/vector.hpp"
#include "md/model/settings.hpp"
#include "md/model/topology.hpp"

namespace wavemd::md {

struct Configuration {
    Tensor box;
    Tensor relativeBox;  // box-rel: the shape that pressure coupling preserves, as multiples of box.x.x
    Tensor boxVelocity;  // of Parrinello-Rahman
    std::vector<Float3> x;
    std::vector<Float3> v;  // a .tpr that has no velocities gives zeros
};

/// Everything that defines a run.
struct System {
    Settings settings;
    Topology topology;
    Configuration start;
};

}  // namespace wavemd::md
