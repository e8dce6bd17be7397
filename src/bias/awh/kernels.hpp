#pragma once

#include "bias/awh/tables.hpp"
#include "md/atoms/atoms.hpp"
#include "pull/tables.hpp"

namespace wavemd::awh {

/// One block takes the biases in turn, and adds their forces to those on the pull coordinates.
struct ApplyBiases {
    md::AtomsView atoms;
    Tables<gpu::DeviceSpan> tables;
    gpu::DeviceSpan<pull::CoordinateState> coordinates;
    bool totals, records;
};

}  // namespace wavemd::awh
