#pragma once

#include "md/step/curvature.hpp"
#include "md/step/stages.hpp"

namespace wavemd::md {

/// The minimisers. After each evaluation the velocities hold the forces, less their parts along the constraints.
class Descent {
public:
    Descent(Stages& stages, const System& system, bool biasConstrains);

    DescentTrial next();
    StepReport lowestPoint();

private:
    void tryForces(DescentTrial& trial);
    void searchLine(DescentTrial& trial);
    /// Evaluates the point that lies `distance` times a direction from the last accepted one. Without a direction, that
    /// is its forces.
    void tryMove(double distance, std::span<const Float3> direction, DescentTrial& trial);
    void evaluate(DescentTrial& trial);
    bool improves(const DescentTrial& trial) const;
    StepReport awaitReport(std::int64_t step);

    Stages& stages_;
    const System& system_;
    bool biasConstrains_;
    std::int64_t trials_ = 0;
    std::int64_t evaluations_ = 0;
    double stepSize_;  // the largest move of the next trial
    Curvature curvature_;
    std::vector<Float3> forces_, lowestForces_;
    DescentTrial lowest_;
};

}  // namespace wavemd::md
