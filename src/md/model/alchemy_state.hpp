#pragma once

#include <vector>

#include "md/model/lambdas.hpp"

namespace wavemd::md {

/// What a walk between n states has learnt, in the precision of a checkpoint. Energies are in kT, and matrices are n by
/// n.
struct WalkHistory {
    bool weightsAreDone = false;
    std::vector<int> samples;  // of each state, in this run
    std::vector<int> visits;   // the same with those that the input starts from
    std::vector<float> histogram;
    float increment = 0;  // Wang and Landau's
    std::vector<float> weights, freeEnergies, varianceWeights, errors;
    /// For each state and offset, sums of the chances of a move to a neighbour, and of their squares.
    std::vector<float> up, down, upSquares, downSquares;
    std::vector<float> chances, moves;  // from each state to each
};

struct AlchemyState {
    int state = -1;  // -1 with init-lambda
    Lambdas lambdas;
    double massSlope = 0;  // dEkin/dl of the last half step
    WalkHistory walk;
};

/// The part of a step's energies that concerns lambda.
struct AlchemySample {
    int state = -1;
    Lambdas lambdas;
    /// dH/dlambda. The second is of the terms that are taken as linear: meshes, corrections, walls, pulling, masses
    /// and, alone in `bonded`, constraints.
    Lambdas curvedSlopes, linearSlopes;
    std::vector<double> curvedDifferences;  // what the other terms gain in each state

    double slope(Lambda which) const { return curvedSlopes[which] + linearSlopes[which]; }

    /// H in one of `states`, less the present one.
    double differenceTo(std::size_t other, const std::vector<Lambdas>& states) const {
        double difference = curvedDifferences.at(other);
        for (const Lambda which : allLambdas)
            difference += (states[other][which] - lambdas[which]) * linearSlopes[which];
        return difference;
    }
};

}  // namespace wavemd::md
