#pragma once

#include <vector>

#include "md/model/lambdas.hpp"

// The settings of free energy, as in settings.hpp. Enumerators have the numbers that a .tpr stores.
namespace wavemd::md {

enum class SoftCoreKind { beutler, gapsys };

struct SoftCoreSettings {
    SoftCoreKind kind = SoftCoreKind::beutler;  // sc-function
    double alpha = 0;                           // sc-alpha
    int power = 1;                              // sc-power
    double sigma = 0.3;                         // sc-sigma
    bool softensCoulomb = false;                // sc-coul
    double gapsysLjScale = 0.85;                // sc-gapsys-scale-linpoint-lj
    double gapsysCoulombScale = 0.3;            // sc-gapsys-scale-linpoint-q
    double gapsysSigma = 0.3;                   // sc-gapsys-sigma-lj
};

enum class PrintedEnergy { none, total, potential };

struct DhdlSettings {
    bool separateFile = true;                    // separate-dhdl-file
    bool derivatives = true;                     // dhdl-derivatives
    PrintedEnergy energy = PrintedEnergy::none;  // dhdl-print-energy
    int neighbours = 1;                          // calc-lambda-neighbors; below 0: all states
    int histogramSize = 0;                       // dh-hist-size
    double histogramSpacing = 0.1;               // dh-hist-spacing
};

enum class WalkMove { none, metropolis, barker, gibbs, metropolizedGibbs };
enum class WeightUpdate { none, metropolis, barker, leastVariance, wangLandau, weightedWangLandau };
enum class WeightsDone { never, atOnce, increment, visitsToEach, steps, samples, ratio };

/// Expanded ensemble and simulated tempering: a random walk between the states. Weights are in kT.
struct WalkSettings {
    int interval = 0;                                // nstexpanded; 0 without a walk
    WalkMove move = WalkMove::none;                  // lmc-move
    WeightUpdate update = WeightUpdate::none;        // lmc-stats
    int repeats = 1;                                 // lmc-repeats
    int reach = -1;                                  // lmc-gibbsdelta; below 0: all states
    int forcedVisits = 0;                            // lmc-forced-nstart
    int seed = 0;                                    // lmc-seed
    double temperature = 0;                          // mc-temperature
    bool symmetricTransitions = false;               // symmetrized-transition-matrix
    int transitionInterval = -1;                     // nst-transition-matrix
    int visitsForVariance = 100;                     // mininum-var-min
    int offsetRange = 0;                             // weight-c-range
    double incrementScale = 0.8;                     // wl-scale
    double flatness = 0.8;                           // wl-ratio
    double firstIncrement = 1;                       // init-wl-delta
    bool inverseTime = false;                        // wl-oneovert
    WeightsDone done = WeightsDone::never;           // lmc-weights-equil
    double doneAt = 0;                               // the weight-equil-* that belongs to it
    std::vector<double> weights, visits, histogram;  // init-lambda-weights, -lambda-counts, -wl-histogram-counts

    bool byWangLandau() const { return update >= WeightUpdate::wangLandau; }
    bool byTransitions() const { return update != WeightUpdate::none && !byWangLandau(); }
};

enum class FreeEnergy { no, yes, fixed, slowGrowth, expanded };

struct AlchemySettings {
    FreeEnergy kind = FreeEnergy::no;  // free-energy
    int state = -1;                    // init-lambda-state
    double lambda = -1;                // init-lambda, which serves where `state` is -1
    double rate = 0;                   // delta-lambda, for each step since step 0
    std::vector<Lambdas> states;       // fep-lambdas and the like
    PerLambda<bool> separate;          // the components whose derivatives are written
    SoftCoreSettings softCore;
    DhdlSettings dhdl;
    WalkSettings walk;
    bool steered = false;              // a module chooses the state
    std::vector<double> temperatures;  // of each state under simulated tempering, and otherwise empty

    bool perturbs() const { return kind != FreeEnergy::no; }
    bool walks() const { return walk.interval > 0; }
    bool hasLambdas() const { return perturbs() || walks(); }
    bool lambdasMove() const { return rate != 0 || walks() || steered; }

    /// What lambdasAlong() takes at step 0.
    double startProgress() const {
        const auto last = static_cast<double>(states.size()) - 1;
        return state < 0 ? lambda : last > 0 ? state / last : 0;
    }

    Lambdas lambdasAt(std::int64_t step, int inState) const {
        if (rate != 0) return lambdasAlong(startProgress() + static_cast<double>(step) * rate, states);
        if (inState >= 0) return states.at(inState);
        Lambdas all;
        all.values.fill(lambda > 0 ? lambda : 0);
        return all;
    }
};

}  // namespace wavemd::md
