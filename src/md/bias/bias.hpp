#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "md/atoms/atoms.hpp"
#include "md/model/settings.hpp"

// A bias is a force or a constraint from outside the force field, with a state and records of its own.
// A simulation takes a list of them, and calls each in turn.
//
//   each search:   afterSearch
//   each step:     start, (the force field's work), join, (the update and its constraints), constrain
//   at the start:  noteDirections, constrain; once for the positions and once for the step back in time
namespace wavemd::md {

struct BiasTotals {
    double energy = 0;
    Tensor virial;          // -1/2 sum r (x) F
    double slope = 0;       // dV/dlambda
    double nextEnergy = 0;  // of the term after Bias::energyTerm(), for a bias that has two
};

struct BiasPlan {
    std::int64_t step = 0;  // only for a bias that runs on the host
    bool totals = false;    // the energy and the virial as well
    bool record = true;     // the step counts towards output and history, which each step may do only once
    /// The simulation has gone back to an earlier state(), and this step's output was made the first time round.
    /// A void step (see Fault) makes none either.
    bool repeated = false;
    bool seesAllForces = true;   // not if the system is split over ranks
    double restraintLambda = 0;  // for the reference; a device has it in AtomsView::lambdas
    BiasTotals soFar;            // likewise: those of the force field and the earlier biases
};

struct BiasConstraintPlan {
    bool totals = false;  // the virial as well
    bool record = true;   // false for the constraining that comes before the first step
    /// The moved positions belong to the time of this many steps after the step of start() or noteDirections().
    int stepsAhead = 1;
    bool repeated = false;  // as in BiasPlan
};

/// Where a constraint finds the velocities. It adds displacement * perDisplacement to x, y and z, and leaves w.
struct BiasVelocities {
    gpu::DeviceSpan<Float4> values;          // empty: velocities stay as they are
    gpu::DeviceSpan<const int> indexOfAtom;  // into `values`
    float perDisplacement = 0;               // 1/ps
};

/// A bias on a device. Apart from afterSearch(), equal plans give equal launches, which a graph may replay.
class DeviceBias {
public:
    virtual ~DeviceBias() = default;

    /// The atoms have new slots. This is also when records leave the device, so it is never part of a graph.
    virtual void afterSearch(gpu::Stream& /*stream*/) {}

    /// Adds forces and totals on a stream of its own, after the work that `stream` holds now. Call it before the
    /// force field, so that it gets the device first.
    virtual void start(gpu::Stream& /*stream*/, const BiasPlan& /*plan*/) {}
    virtual void join(gpu::Stream& /*stream*/) {}

    /// Takes the constraints' directions from the present positions, as start() does too.
    virtual void noteDirections(gpu::Stream& /*stream*/) {}
    /// Moves the positions in the atoms' slots onto the constraints, and adds the virial to `virial` (nine totals, by
    /// rows, in kJ/mol). It does not read AtomsView::step, which may have moved on.
    virtual void constrain(gpu::Stream& /*stream*/, const BiasConstraintPlan& /*plan*/,
                           const BiasVelocities& /*velocities*/, gpu::DeviceSpan<gpu::Sum> /*virial*/) {}

    /// Its entry in RunState::biases. Copy it on `stream` before start(), for the state from which that step starts.
    /// The simulation may write back what it held before the last search.
    virtual gpu::DeviceSpan<double> state() { return {}; }

    /// Its entry in EnergySample::biases, after join() on a step with totals.
    virtual gpu::DeviceSpan<const double> observed() const { return {}; }
    /// The kind of fault that only this bias raises.
    virtual FaultKind faultKind() const { return FaultKind::none; }
    /// The message for such a fault, with its step.
    virtual std::string explain(const Fault& /*fault*/) const { return {}; }
};

/// The same in double precision, with atoms in their own order. Faults are thrown as Errors.
class ReferenceBias {
public:
    virtual ~ReferenceBias() = default;

    virtual BiasTotals addForces(std::int64_t /*step*/, const BiasPlan& /*plan*/, const Box<double>& /*box*/,
                                 std::span<const Double3> /*x*/, std::span<Double3> /*forces*/) {
        return {};
    }

    virtual void noteDirections(std::int64_t /*step*/, const Box<double>& /*box*/, std::span<const Double3> /*x*/) {}
    /// Returns the virial. `v` may be empty; otherwise it gains displacement * perDisplacement.
    virtual Tensor constrain(const BiasConstraintPlan& /*plan*/, const Box<double>& /*box*/, std::span<Double3> /*x*/,
                             std::span<Double3> /*v*/, double /*perDisplacement*/) {
        return {};
    }

    virtual std::vector<double> state() const { return {}; }
    virtual std::vector<double> observed() const { return {}; }
};

/// What a simulation is given. It asks for one of the two forms, which the bias keeps; asking again starts afresh from
/// the state that the bias was made with. A bias must be destroyed before its device.
class Bias {
public:
    virtual ~Bias() = default;

    /// The term that takes its energy, if it has a potential.
    virtual std::optional<EnergyTerm> energyTerm() const = 0;
    /// All that it reads or pushes, in any order and with repeats.
    virtual std::vector<int> atoms() const { return {}; }
    /// Whether the step has to call constrain(), after its own constraints and before any scaling of the box.
    virtual bool constrains() const { return false; }

    /// Whether it waits for the device in each step. Such a step is never replayed, nor taken again.
    virtual bool runsOnHost() const { return false; }
    /// Whether its forces are among the slow ones of mts.
    bool isSlow(const MultipleSteps& steps) const {
        return energyTerm() == EnergyTerm::pull && steps.slows(SlowForce::pull);
    }
    /// Comes before each step of dynamics, which `saves` its state or not. Returns whether that needs its energy.
    virtual bool announce(std::int64_t /*step*/, bool /*saves*/) { return false; }

    /// The next positions will not follow from the last ones, as after an exchange of replicas. A search must follow.
    virtual void forgetPositions() {}

    /// At most `searchInterval` steps may pass between two calls of afterSearch().
    virtual DeviceBias& onDevice(gpu::Stream& stream, const AtomsView& atoms, int searchInterval) = 0;
    virtual ReferenceBias& onReference() = 0;
};

}  // namespace wavemd::md
