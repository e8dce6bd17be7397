#pragma once

#include <optional>

#include "md/step/simulation.hpp"
#include "md/update/coupling/coupling_state.hpp"
#include "md/update/integration/move.hpp"
#include "md/update/vsites/device_sites.hpp"

namespace wavemd::md {

/// What the steps so far mean for the next one.
struct StepContext {
    std::int64_t step = 0;
    int searchInterval = 1;
    bool hasList = false;       // atoms that have just been loaded need a search
    bool kineticKnown = false;  // the coupling holds the kinetic energy of the last half step
    bool fullStep = false;      // md-vv: the velocities are already those of this step
    bool fresh = false;         // no step has come before
    bool reproducible = false;
    bool biasConstrains = false;
    bool biasNeedsEnergy = false;
    bool constrains = false;
    bool wholeStepForm = false;  // see hasWholeStepForm()
};

/// All that one step does, in its order.
struct StepPlan {
    StepRequest request;
    CouplingPlan beforeState;  // what a restart needs to know
    bool searches = false;
    CouplingPlan beforeSearch;
    CouplingPlan besideForces;  // leap-frog's factors, which need no force
    ForcePlan forces;
    SiteChoice spreadSites = SiteChoice::notInUpdate;
    CouplingPlan beforeHalfKick;
    std::optional<Move<double>> halfKick;  // md-vv completes the velocities
    CouplingPlan afterHalfKick;            // what comes before a state of the whole-step form
    CouplingPlan beforeMove;
    /// Under mts, the constraints' virial comes from a move by the plain forces, which is then undone.
    std::optional<Move<double>> trial;
    float lateSlowWeight = 0;  // what the slow forces gain after the plain ones have been reported and tried
    Move<double> move;
    CouplingPlan afterMove;
    bool afterMoveIsAside = false;  // nothing waits for it until the next move
    SiteChoice placedSites = SiteChoice::notInUpdate;

    StepContext context;
    StepContext nextContext() const;
};

/// The coupling acts at the steps at which it does in GROMACS.
StepPlan planStep(const Settings& settings, const StepContext& context, const StepRequest& request);

}  // namespace wavemd::md
