#pragma once

#include <algorithm>
#include <cmath>

#include "base/stopwatch.hpp"
#include "gpu/convoy/convoys.hpp"
#include "md/model/conservation.hpp"
#include "modules/assembly.hpp"
#include "run/schedule.hpp"

namespace wavemd::bench {

/// A simulation that steps as mdrun's does, and writes no files.
class BenchRun {
public:
    BenchRun(const io::RunInput& input, gpu::Device* device, const modules::AssemblyOptions& options, int members = 1)
        : system_(&input.system), convoys_(device, members) {
        for (int member = 0; member < members; ++member) {
            convoys_.runAlone(member,
                              [&] { members_.push_back(std::make_unique<modules::Assembly>(device, input, options)); });
        }
    }

    // Of the first member of a batch.
    md::Simulation& simulation() const { return members_[0]->simulation(); }
    modules::ModuleList& modules() const { return members_[0]->modules(); }

    /// The steps that are left before the next search.
    std::int64_t stepsToSearch() const {
        return simulation().searchInterval() - simulation().step() % simulation().searchInterval();
    }

    /// Takes steps, with energies as often as the input asks, and gives their wall time in seconds.
    double run(std::int64_t steps) {
        const Stopwatch watch;
        convoys_.runOnce([&](std::size_t member) {
            enqueue(member, steps);
            members_[member]->simulation().finish();
            discardOutput(member);
        });
        return watch.wallSeconds();
    }

    md::StepReport report(const md::StepRequest& request) {
        for (std::size_t member = 1; member < members_.size(); ++member) enqueue(member, 1);
        simulation().advance(request);
        simulation().finish();
        return simulation().takeReport().value();  // NOLINT(bugprone-unchecked-optional-access): finish() waited for it
    }

    /// Whether nothing outside the thermostat and the barostat does work on the system.
    bool conservesEnergy() const {
        return md::conservesEnergy(system_->settings) && std::ranges::none_of(modules(), &modules::Module::doesWork);
    }

    /// The root of the summed squares of the changes in ln V from one sample to the next, since the last call.
    double takeVolumeWalk(const Tensor& box) {
        noteVolume(box);
        return std::sqrt(std::exchange(squaredVolumeSteps_, 0));
    }

private:
    void enqueue(std::size_t member, std::int64_t steps) {
        md::Simulation& own = members_[member]->simulation();
        for (std::int64_t k = 0; k < steps; ++k) {
            const bool energies = run::fallsOn(own.step(), system_->settings.output.energySampleInterval);
            own.advance({.energies = energies});
            if (energies) discardOutput(member);
        }
    }

    void noteVolume(const Tensor& box) {
        const double volume = determinant(box);
        squaredVolumeSteps_ += std::pow(std::log(volume / std::exchange(volume_, volume)), 2);
    }

    void discardOutput(std::size_t member) {
        while (const std::optional<md::StepReport> taken = members_[member]->simulation().takeReport()) {
            if (member == 0) noteVolume(taken->box);
        }
        members_[member]->modules().takeRecords();
    }

    const md::System* system_;
    double volume_ = determinant(system_->start.box);
    double squaredVolumeSteps_ = 0;
    gpu::Convoys convoys_;
    std::vector<std::unique_ptr<modules::Assembly>> members_;
};

/// Runs for about `seconds`, in batches that double, and gives the whole searches' worth of steps that fit in as long.
inline std::int64_t warmUp(BenchRun& run, double seconds) {
    const Stopwatch watch;
    double perStep = 0;
    for (std::int64_t searches = 0; searches == 0 || 2 * watch.wallSeconds() < seconds; searches = 2 * searches + 1) {
        const std::int64_t steps = run.stepsToSearch() + searches * run.simulation().searchInterval();
        perStep = run.run(steps) / static_cast<double>(steps);
    }
    const int interval = run.simulation().searchInterval();
    return std::max<std::int64_t>(std::llround(seconds / perStep / interval), 1) * interval;
}

}  // namespace wavemd::bench
