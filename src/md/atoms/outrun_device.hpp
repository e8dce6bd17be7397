#pragma once

#include "gpu/kernel.hpp"
#include "md/atoms/atoms.hpp"

// The kernels' side of Fault::outrun.
namespace wavemd::md {

WAVEMD_DEVICE void raiseOutrun(const AtomsView& atoms, std::int64_t step) {
    Fault& fault = atoms.fault[0];
    if (gpu::atomicCompareExchange(fault.outrun, 0, 1) == 0) fault.outrunStep = step;
}

WAVEMD_DEVICE bool isVoidStep(const AtomsView& atoms, std::int64_t step) {
    return atoms.fault[0].outrun != 0 && step > atoms.fault[0].outrunStep;
}

}  // namespace wavemd::md
