#pragma once

#include <cstdint>
#include <vector>

#include "md/model/alchemy_state.hpp"
#include "md/model/system.hpp"

namespace wavemd::md {

/// Everything that a run needs to carry on at `step`, with the meaning that it has in a GROMACS checkpoint.
/// An empty vector stands for zeros, and for kinetic energies that have to be computed from the velocities.
struct RunState {
    std::int64_t step = 0;
    Configuration configuration;              // under leap-frog and sd, the velocities are half a step older
    Tensor previousPressure;                  // pres-prev, of Parrinello-Rahman
    std::vector<double> thermostatIntegrals;  // for each group: the energy that Berendsen or v-rescale took out
    double barostatIntegral = 0;              // the same for the Berendsen and C-rescale barostats
    std::vector<double> xi, xiRate;           // Nose-Hoover, at group * chainLength + link
    std::vector<Tensor> halfStepKinetic;      // ekinh of each group
    std::vector<std::vector<double>> biases;  // the own state of each
    bool fullStepVelocities = false;          // md-vv: they have had this step's first half kick
    AlchemyState alchemy;
    double cosineMomentum = 0;  // the total mass times the amplitude of cos-acceleration's flow
};

/// Multiplies the temperature by a factor.
inline void heat(RunState& state, double factor) {
    for (Float3& velocity : state.configuration.v) velocity *= static_cast<float>(std::sqrt(factor));
    for (Tensor& kinetic : state.halfStepKinetic) kinetic = kinetic * factor;
    state.alchemy.massSlope *= factor;
}

}  // namespace wavemd::md
