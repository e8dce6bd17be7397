#pragma once

#include <string>

#include "bias/awh/model.hpp"

namespace wavemd::awh {

/// What the walkers of a bias add up when they meet. Each list has a number for each point, except `covered`, which has
/// one for each place on each axis, and `friction`, which has a tensor for each point. What a step does not need is
/// empty.
struct Findings {
    std::vector<double> weights, visits, histogram, covered, friction;
};

/// The work of the host on one bias: its start, its updates and its output.
class Histogram {
public:
    /// The references must outlive it.
    Histogram(const Model& model, State& state, int index);

    void start();
    /// GROMACS puts off the updates of points that nothing visits. This makes `count` of them.
    void catchUp(Point& point, std::int64_t count) const;

    bool needsFrictionAt(std::int64_t step) const;
    Findings findingsAt(std::int64_t step);
    /// `sums` are those of all walkers. Returns text for the log.
    std::string update(std::int64_t step, const Findings& sums);
    /// The parts of its block in an energy file.
    std::vector<std::vector<float>> output(const Findings& sums) const;

    /// ln sum exp(bias - U / kT), over the neighbours that have the lambda of `values`.
    double convolvedBias(const Values& values) const;

private:
    template <class LogOf>
    double convolved(const Values& values, const LogOf& logOf) const;
    double updateWeight() const { return static_cast<double>(model_.settings.samplesPerUpdate) * rules_.walkers; }
    double localScaling() const { return given_.target == Target::localBoltzmann ? given_.betaScaling : 1; }
    double leastFreeEnergy() const;
    std::vector<double> coveredPlaces() const;
    bool isEquilibrated() const;
    double nextHistogramSize(bool covered, double time, std::string& log);
    void learn(Point& point, double weight, double newSize) const;
    std::vector<double> frictionOf(const Findings& sums) const;
    void retarget(const std::vector<double>& friction);
    std::vector<double> metricFactors(const std::vector<double>& friction) const;

    const Model& model_;
    int index_;
    const Grid& grid_;
    const Rules& rules_;
    const BiasSettings& given_;
    FrictionLayout layout_;
    Head& head_;
    std::span<Point> points_;
    std::span<const double> friction_;
};

}  // namespace wavemd::awh
