#pragma once

#include "md/atoms/atoms.hpp"
#include "md/update/constraints/constraint_list.hpp"
#include "md/update/constraints/shake.hpp"
#include "md/update/coupling/coupling_data.hpp"
#include "md/update/integration/drive.hpp"
#include "md/update/vsites/site_list.hpp"

namespace wavemd::md {

/// The state of a run in double precision and in the atoms' own order, with the plain loops that advance it.
class ReferenceAtoms {
public:
    explicit ReferenceAtoms(const System& system);

    void load(const RunState& state);
    Box<double> box() const { return Box<double>::from(coupling.state.box, parameters_.periodicAxes); }

    /// A move that fails leaves a fault, and the atoms where they were.
    void move(const Move<double>& move);
    void couple(const CouplingPlan& plan);
    void setVelocities(std::span<const Float3> velocities);
    void wrap();
    void placeSites();
    void spreadSites();
    void addForceVirial(const Tensor& virial) { addTo(totals, TotalIndex::virial(0, 0), virial); }
    void addConstraintVirial(const Tensor& virial) { addTo(measures_, MeasureIndex::constraintVirial, virial); }

    ConstraintList constraints;
    const SiteList sites;
    std::int64_t step = 0;
    Lambdas lambdas;
    std::vector<Double3> x, v, f;
    std::vector<double> totals;  // as in TotalIndex
    CouplingData<double> coupling;
    Fault fault{};

private:
    static void addTo(std::vector<double>& sums, int first, const Tensor& tensor);
    Shake shake() const { return {constraints.mobile, inverseMasses_, box(), x}; }
    void followLambdas(int stepsAhead);
    void addConstraintSums(const ShakeResult& result, double virialFactor);
    void kick(const Move<double>& move);
    void project(double virialFactor);
    bool drift(const Move<double>& move);
    bool constrain(std::vector<Double3>& moves, double perShift, double virialFactor);
    void measure(const CouplingPlan& plan);
    void raise(FaultKind kind, const std::array<int, 3>& subjects);

    CouplingParameters parameters_;
    Drive<double> drive_;
    const Settings& settings_;
    const std::vector<PerturbedAtom>& perturbedAtoms_;
    std::vector<double> masses_, inverseMasses_;
    std::vector<AtomTraits> traits_;
    std::vector<float> noise_;
    std::vector<BulkMotion<double>> motions_;
    std::vector<AnnealingPoint> annealingPoints_;
    std::vector<double> measures_;  // as in MeasureIndex
};

}  // namespace wavemd::md
