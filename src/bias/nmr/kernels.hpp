#pragma once

#include "bias/nmr/tables.hpp"
#include "md/atoms/atoms.hpp"

namespace wavemd::nmr {

struct RestraintView {
    md::AtomsView atoms;
    Tables<float, gpu::DeviceSpan> tables;
    gpu::DeviceSpan<gpu::Sum> sums;  // those of the fit, then the equations of each experiment
    bool records;
};

/// One item a restraint.
struct AddDistanceRestraints : RestraintView {};

/// One item a link.
struct SumFit : RestraintView {};

/// One item for each restraint of an experiment.
struct SumEquations : RestraintView {
    int experiment, first;
};

/// One item a restraint.
struct AddOrientationRestraints : RestraintView {};

}  // namespace wavemd::nmr
