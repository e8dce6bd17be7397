#pragma once

#include "md/bias/bias.hpp"
#include "pull/tables.hpp"

namespace wavemd::pull {

/// Acts on the coordinates of the type external-potential: it reads their values, and adds to their forces.
class ExternalPotential {
public:
    virtual ~ExternalPotential() = default;

    /// It adds its energy to the pull's total.
    virtual void launch(gpu::Stream& stream, const md::BiasPlan& plan,
                        gpu::DeviceSpan<CoordinateState> coordinates) = 0;
    /// For the reference. Returns the energy.
    virtual double apply(std::int64_t step, const md::BiasPlan& plan, std::span<CoordinateState> coordinates) = 0;
};

}  // namespace wavemd::pull
