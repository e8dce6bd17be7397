// AWH with both potentials and up to four dimensions, and the way of a bias to the host and back.

#include "md/bias/host_bias.hpp"
#include "md/step/simulation.hpp"
#include "verify/pull_inputs.hpp"
#include "verify/short_run.hpp"
#include "verify/tolerances.hpp"

namespace wavemd::verify {
namespace {

/// It pushes some atoms in turn, and at every third step it also scales the force field.
class Pushes final : public md::HostPotential {
public:
    Needs prepare(std::int64_t step, bool /*records*/, bool /*saves*/) override {
        needs_ = {.energy = step % 3 == 2};
        for (int atom = 1; atom < 131 && step != 3; atom += static_cast<int>(step) + 2) needs_.atoms.push_back(atom);
        return needs_;
    }

    double calculate(Frame& frame) override {
        const double scale = needs_.energy ? 0.5 : 0;
        for (Double3& force : frame.forces) force += force * scale;
        for (const int atom : needs_.atoms) {
            const double wave = std::sin(2 * std::numbers::pi * frame.x[atom].y / frame.box.y.y);
            frame.forces[atom] += Double3{30, -20, 50} * wave;
        }
        frame.virial += frame.virial * scale + Tensor{{10, 20, 30}, {40, 50, 60}, {70, 80, 90}};
        return 7 + scale * frame.energy;
    }

private:
    Needs needs_;
};

Results pushedOn(gpu::Device* device, md::Summation summation) {
    const md::System system = smoothArgon({}, cubeShape, 131)().system;
    Pushes pushes;
    md::HostBias bias(pushes, system.topology.atomCount());
    const auto simulation = md::makeSimulation(device, system, {.summation = summation, .biases = {&bias}});
    for (int step = 0; step < 4; ++step) simulation->advance({.energies = step != 1, .forces = true});
    simulation->finish();
    Results results;
    while (const std::optional<md::StepReport> report = simulation->takeReport()) {
        const std::vector<double> forces = flattened(report->f);
        results.push_back({"forces", forces, forceTolerance(system, forces, static_cast<int>(report->step))});
        if (const std::optional<md::EnergySample>& sample = report->energies) {
            results.push_back({"potential energy", {sample->potential}, energyTolerance(system, sample->terms)});
            results.push_back({"virial", flattened(sample->virial), virialTolerance(system, sample->terms)});
        }
    }
    return results;
}

Check hostBiasCheck(std::string name, md::Summation summation) {
    return {std::move(name),
            {"host-bias.*"},
            [=](gpu::Device& device) { return pushedOn(&device, summation); },
            [=](const gpu::DeviceProperties&) { return pushedOn(nullptr, summation); }};
}

}  // namespace

std::vector<Check> biasChecks() {
    return {againstReference("awh.convolved", {"awh.apply", "pull.locate"},
                             {withAwh(true, std::int64_t{6} << 31, {{1, 2, 5, 6}, {3, 0}, {4}})}),
            againstReference("awh.umbrella", {"awh.apply"}, {withAwh(false, 0, {{6, 5, 2, 1}, {0, 3, 4}})}),
            hostBiasCheck("host-bias", md::Summation::floatAtomics),
            hostBiasCheck("host-bias.fixed-point", fixedPoint)};
}

}  // namespace wavemd::verify
