#pragma once

#include "md/atoms/atoms.hpp"

namespace wavemd::md {

/// One item a total. It moves a step's totals out of the way of the next step's, and copies the fault as it is now.
struct CloseTotals {
    gpu::DeviceSpan<gpu::Sum> open, closed;
    gpu::DeviceSpan<const Fault> fault;
    gpu::DeviceSpan<Fault> closedFault;
};

}  // namespace wavemd::md
