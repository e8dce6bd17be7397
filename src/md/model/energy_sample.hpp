#pragma once

#include <array>
#include <vector>

#include "base/vector.hpp"
#include "md/model/alchemy_state.hpp"
#include "md/model/energy_terms.hpp"

namespace wavemd::md {

struct TemperatureGroupSample {
    double temperature = 0;
    double referenceTemperature = 0;  // annealing moves it
    double lambda = 1;                // on the velocities at this step; 1 under md-vv, as in GROMACS
    std::vector<double> xi, xiRate;   // Nose-Hoover: one for each link of the chain
};

/// The energies of one step. A minimisation has no kinetic terms, and a single point no virial or pressure either.
struct EnergySample {
    std::array<double, energyTermCount> terms{};
    std::vector<std::array<double, groupPairTermCount>> groupPairs;  // at groupPairIndex(); empty with one group
    double potential = 0;
    double kinetic = 0;
    double conserved = 0;  // if hasConservedEnergy(); without any coupling, the total
    double temperature = 0;
    std::vector<TemperatureGroupSample> groups;
    double dispersionPressure = 0;  // "Pres. DC"; `pressure` and `virial` include it
    Tensor pressure;
    Tensor virial;
    Tensor box;  // before this step's pressure coupling
    Tensor boxVelocity;
    Double3 dipole;              // e nm, of whole molecules; whoever writes it out computes it from the positions
    double constraintRmsd = 0;   // relative, over the constraints other than SETTLE
    double cosineAmplitude = 0;  // of the velocities under cos-acceleration, nm/ps
    AlchemySample alchemy;
    std::vector<std::vector<double>> biases;  // what each has observed

    double operator[](EnergyTerm term) const { return terms[static_cast<int>(term)]; }
};

}  // namespace wavemd::md
