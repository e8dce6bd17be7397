#pragma once

#include "md/update/integration/kernels.hpp"

namespace wavemd::md {

/// Each Float2 holds a value at lambda = 0 and its change up to lambda = 1.
struct PerturbedMasses {
    gpu::DeviceSpan<const int> places;
    gpu::DeviceSpan<const Float2> masses;
    gpu::DeviceSpan<Float4> velocities;
};

/// One item a perturbed mass: dEkin/dlambda.
struct SumMassSlope {
    PerturbedMasses perturbed;
    gpu::DeviceSpan<gpu::Sum> measures;
};

/// Sets all that depends on masses and on the lengths of constraints. An item takes one element of each array.
struct FollowLambdas {
    gpu::DeviceSpan<const PerLambda<float>> lambdas;
    float ahead;  // what the constraints' lambda gains by the end of the move

    PerturbedMasses perturbed;
    gpu::DeviceSpan<float> massOfPlace;

    gpu::DeviceSpan<const Float2> groupMasses;
    gpu::DeviceSpan<BulkMotion<float>> motions;

    gpu::DeviceSpan<const Float2> measuredLengths;
    gpu::DeviceSpan<Edge> measured;

    NetworkView networks;
    gpu::DeviceSpan<const Float2> nodeMasses;  // 0 for a node that nothing moves
    gpu::DeviceSpan<Edge> edges;
    gpu::DeviceSpan<EdgeNeighbour> neighbours;
};

/// What the update does for perturbed masses and constraints.
class PerturbedUpdate {
public:
    /// `targets` has the spans that the integrator owns.
    PerturbedUpdate(gpu::Stream& stream, const System& system, const ConstraintList& constraints,
                    const UpdateGroups& groups, const FollowLambdas& targets);

    /// Takes the device's lambdas, for a move that ends this many steps after them.
    void follow(gpu::Stream& stream, int stepsAhead) const;
    void measure(gpu::Stream& stream, gpu::DeviceSpan<gpu::Sum> measures) const;

private:
    gpu::DeviceBuffer<int> places_;
    gpu::DeviceBuffer<Float2> masses_, groupMasses_, measuredLengths_, nodeMasses_;
    FollowLambdas follow_;
    double rate_;
};

}  // namespace wavemd::md
