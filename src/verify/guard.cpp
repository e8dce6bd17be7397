#include "verify/guard.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "gpu/runtime.hpp"
#include "md/forces/alchemy/perturbed_forces.hpp"
#include "md/forces/bonded/bonded_forces.hpp"
#include "md/forces/pairs/nonbonded.hpp"
#include "md/model/built_in.hpp"
#include "verify/check.hpp"
#include "verify/lambda_results.hpp"
#include "verify/read_forces.hpp"
#include "verify/tolerances.hpp"

namespace wavemd::verify {
namespace {

constexpr int sampleSize = 2000;
constexpr md::ForceOptions singlePoint{.everyStepSearches = true};

/// The short-range, bonded and perturbed forces, with the interface of a ForceField.
class LocalForces {
public:
    LocalForces(gpu::Stream& stream, const md::System& system, const md::Atoms& atoms, const md::ForceOptions& options)
        : nonbonded_(stream, system, atoms.view(), options), bonded_(stream, system, atoms) {
        if (system.settings.alchemy.perturbs()) perturbed_.emplace(stream, system, atoms, nonbonded_.list());
    }

    void search(gpu::Stream& stream) {
        nonbonded_.sort(stream);
        nonbonded_.startSearch(stream);
        bonded_.onNewSlots(stream);
        nonbonded_.finishSearch(stream);
        if (!perturbed_) return;
        perturbed_->onNewSlots(stream);
        perturbed_->pickPairs(stream, nonbonded_.list(), nonbonded_.schedule().outerRadius);
    }
    void addForces(gpu::Stream& stream, const md::ForcePlan& plan) {
        bonded_.addForces(stream, plan.totals);
        nonbonded_.addForces(stream, plan);
        if (perturbed_) perturbed_->addForces(stream, plan);
    }
    void join(gpu::Stream& /*stream*/) {}

private:
    md::Nonbonded nonbonded_;
    md::BondedForces bonded_;
    std::optional<md::PerturbedForces> perturbed_;
};

/// Ordinary steps and those with energies have kernels of their own.
struct DeviceAnswer {
    md::ForceResult plain, withTotals;
};

/// Nothing if the device refuses the configuration, as the run will too.
template <class Field>
std::optional<DeviceAnswer> answerOf(gpu::Device& device, const md::System& system, std::span<const Float3> x,
                                     const Tensor& box, md::Summation summation) {
    gpu::Stream stream(device);
    md::Atoms atoms(stream, system, summation);
    Field field(stream, system, atoms, singlePoint);
    atoms.setPositions(stream, x, box);
    field.search(stream);
    if (gpu::toHost(stream, atoms.view().fault)[0].kind != md::FaultKind::none) return std::nullopt;
    const auto evaluate = [&](bool totals) {
        atoms.clearForces(stream);
        field.addForces(stream, {.totals = totals});
        field.join(stream);
        return readForces(stream, atoms);
    };
    return DeviceAnswer{evaluate(false), evaluate(true)};
}

/// Atoms that overlap have forces far above the typical ones, and r^-12 makes those 13 / r times as steep.
double overlapAllowance(const md::System& system, std::span<const double> forces) {
    constexpr double steepness = 13 / 0.05;
    double largest = 0;
    for (const double force : forces) largest = std::max(largest, std::abs(force));
    return steepness * largest * positionTolerance(system, 0);
}

Results forceResults(const md::System& system, const std::vector<Double3>& plain,
                     const std::vector<Double3>& withTotals) {
    const std::vector<double> forces = flattened(plain);
    const double tolerance = forceTolerance(system, forces, 0) + overlapAllowance(system, forces);
    return {{"force components", forces, tolerance},
            {"force components of a step with energies", flattened(withTotals), tolerance}};
}

Results allResults(const md::System& system, const DeviceAnswer& answer) {
    Results results = forceResults(system, answer.plain.forces, answer.withTotals.forces);
    const auto& terms = answer.withTotals.energies;
    const double overlap = overlapAllowance(system, results[0].values);  // times less than 1 nm
    results.push_back({"energy terms", {terms.begin(), terms.end()}, energyTolerance(system, terms) + overlap});
    results.push_back({"virial", flattened(answer.withTotals.virial), virialTolerance(system, terms) + overlap});
    if (system.settings.alchemy.perturbs())
        results.push_back(lambdaResults(answer.withTotals.alchemy, 2 * energyTolerance(system, terms) + overlap));
    return results;
}

bool isInRange(const Results& results) {
    constexpr double largestValue = 1e10;  // fixed-point forces end a little above this
    return std::ranges::all_of(results, [](const Quantity& quantity) {
        return std::ranges::all_of(quantity.values, [](double value) { return std::abs(value) < largestValue; });
    });
}

/// The share of the tolerance that was used, or nothing if there was nothing to compare.
template <class Expect, class Find>
std::optional<double> compare(const gpu::Device& device, Expect expect, Find find) {
    Results expected;
    try {
        expected = expect();
    } catch (const Error&) {
        return std::nullopt;
    }
    const std::optional<Results> found = isInRange(expected) ? find() : std::nullopt;
    if (!found) return std::nullopt;
    const Deviation worst = worstDeviation(*found, expected);
    if (worst.shareOfTolerance() <= 1) return worst.shareOfTolerance();
    throw Error(
        fmt::format("{} and the CPU disagree on {}. The run is stopped, since its results would be wrong. Run "
                    "'wavemd verify' on this node to find the kernel and to switch to its safe build.",
                    device.properties().name, worst.describe()));
}

std::optional<double> compareAll(gpu::Device& device, const md::System& system, std::span<const Float3> x,
                                 const Tensor& box, md::Summation summation) {
    const md::Settings& settings = system.settings;
    const auto expect = [&] {
        const double time = settings.timeAt(settings.firstStep);
        const md::ForceResult result = md::ReferenceForces(system).compute(md::inDouble(x), box, time);
        return allResults(system, {result, result});
    };
    return compare(device, expect, [&]() -> std::optional<Results> {
        const auto answer = answerOf<md::ForceField>(device, system, x, box, summation);
        return answer ? std::optional(allResults(system, *answer)) : std::nullopt;
    });
}

std::optional<double> compareSample(gpu::Device& device, const md::System& system, std::span<const Float3> x,
                                    const Tensor& box, md::Summation summation) {
    // Steps of the golden ratio spread evenly, and fall into step with no molecule's length.
    std::vector<int> sample(sampleSize);
    for (int i = 0; i < sampleSize; ++i) {
        sample[i] = static_cast<int>(std::fmod(i * std::numbers::phi, 1) * static_cast<double>(x.size()));
    }
    const auto sampled = [&](const md::ForceResult& result) {
        std::vector<Double3> forces;
        for (const int atom : sample) forces.push_back(result.forces[atom]);
        return forces;
    };
    const auto withSlopes = [&](Results results, const md::ForceResult& result) {
        // Each perturbed atom may err by the work of an error in its force over a hundredth of the cut-off.
        const double ofAtom = results[0].tolerance * system.settings.longestCutOff() / 100;
        const auto atoms = static_cast<double>(system.topology.perturbedAtoms.size() + 1);
        if (system.settings.alchemy.perturbs())
            results.push_back(lambdaResults(result.alchemy, ofAtom * std::sqrt(atoms)));
        return results;
    };
    const auto expect = [&] {
        const md::ReferenceForces reference(system);
        const std::vector<Double3> forces = reference.localForcesOn(sample, md::inDouble(x), box);
        return withSlopes(forceResults(system, forces, forces),
                          reference.compute(md::inDouble(x), box, 0, {.perturbed = true}));
    };
    return compare(device, expect, [&]() -> std::optional<Results> {
        const auto answer = answerOf<LocalForces>(device, system, x, box, summation);
        if (!answer) return std::nullopt;
        return withSlopes(forceResults(system, sampled(answer->plain), sampled(answer->withTotals)),
                          answer->withTotals);
    });
}

/// Water with the meshes of `settings`, and their grid in y and z, which decides the kernels of the FFT.
md::System meshStandIn(const md::Settings& settings) {
    md::System water = md::makeWater();
    water.settings.vdw.kind = settings.vdw.kind;
    if (settings.coulomb.kind != md::CoulombKind::pme && settings.vdw.kind != md::VdwKind::pme) return water;
    water.settings.pme.order = settings.pme.order;
    water.settings.pme.grid = {water.settings.pme.grid.x, settings.pme.grid.y, settings.pme.grid.z};
    return water;
}

/// Notes each launch, and passes it on.
class LaunchNotes final : public gpu::LaunchHook {
public:
    LaunchNotes(std::set<std::string>& notes, gpu::LaunchHook* next) : notes_(notes), next_(next) {}

    void launch(gpu::Stream& stream, const gpu::Launch& launch) override {
        notes_.insert(fmt::format("{} {}", launch.kernel->name, launch.extent.dynamicSharedBytes));
        next_ != nullptr ? next_->launch(stream, launch) : stream.queue().launch(launch);
    }

private:
    std::set<std::string>& notes_;
    gpu::LaunchHook* next_;
};

}  // namespace

std::set<std::string> forceKernels(gpu::Device& device, const md::System& system, std::span<const Float3> x,
                                   const Tensor& box, md::Summation summation) {
    std::set<std::string> kernels;
    std::unique_ptr<gpu::LaunchHook>& hook = device.runtime().hook;
    std::unique_ptr<gpu::LaunchHook> earlier = std::move(hook);
    hook = std::make_unique<LaunchNotes>(kernels, earlier.get());
    try {
        answerOf<md::ForceField>(device, system, x, box, summation);
    } catch (...) {
        hook = std::move(earlier);
        throw;
    }
    hook = std::move(earlier);
    return kernels;
}

std::string guardForces(gpu::Device& device, const md::System& system, std::span<const Float3> x, const Tensor& box,
                        const GuardOptions& options) {
    const md::Settings& settings = system.settings;
    if (x.size() > options.mostAtoms) {
        const md::System water = meshStandIn(settings);
        return "For a built-in system, since this one is split: " +
               guardForces(device, water, water.start.x, water.start.box, {options.summation});
    }
    const double cutOff = settings.longestCutOff();
    const bool whole = static_cast<double>(x.size()) * cutOff * cutOff * cutOff <= options.mostWork;
    const std::optional<double> share = (whole ? compareAll : compareSample)(device, system, x, box, options.summation);
    if (!share) return "The device's forces were not compared with the CPU's: the configuration is out of their range.";
    std::string compared = whole ? "Forces, energies and virial" : "Short-range and bonded forces of a sample of atoms";
    if (settings.alchemy.perturbs()) compared += ", with dH/dlambda,";
    if (!whole && settings.hasMesh()) {
        const md::System water = meshStandIn(settings);
        if (compareAll(device, water, water.start.x, water.start.box, options.summation)) {
            compared +=
                settings.alchemy.perturbs() ? " and PME on a built-in system," : ", and PME on a built-in system,";
        }
    }
    return fmt::format("{} agree with the CPU's ({:.0f}% of the tolerance).", compared, 100 * *share);
}

}  // namespace wavemd::verify
