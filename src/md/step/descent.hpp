#pragma once

#include "md/step/stages.hpp"

namespace wavemd::md {

/// Steepest descent. The velocities hold the forces, less their parts along the constraints.
class Descent {
public:
    Descent(Stages& stages, const System& system, bool biasConstrains);

    DescentTrial next();
    StepReport lowestPoint();

private:
    bool moveDownhill();
    void evaluate(DescentTrial& trial);
    bool improves(const DescentTrial& trial) const;
    StepReport awaitReport(std::int64_t step);

    Stages& stages_;
    const System& system_;
    bool biasConstrains_;
    std::int64_t trials_ = 0;
    double stepSize_;
    DescentTrial lowest_;
};

}  // namespace wavemd::md
