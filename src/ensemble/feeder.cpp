#include "ensemble/feeder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include <unistd.h>
#include "base/error.hpp"
#include "base/failure.hpp"
#include "gpu/runtime.hpp"

namespace wavemd::ensemble {
namespace {

/// Takes the memory that the runs under way may still need, so that a further one does not: an eighth of what they
/// have, for output and longer lists, and one run's worth, for a check of its forces.
gpu::DeviceBuffer<std::byte> reserveFor(std::size_t runs, gpu::Device* device) {
    if (device == nullptr || runs == 0) return {};
    const gpu::Runtime& runtime = device->runtime();
    if (runtime.memoryLimit == 0 && device->properties().kind != gpu::DeviceKind::gpu) return {};
    return {*device, runtime.bytesInUse() / 8 + runtime.bytesInUse() / runs};
}

/// As many as may have their files open at once.
std::size_t mostRunsForFiles() {
    constexpr long forAllElse = 128;  // the driver, MPI, and checkpoints that are being written
    return std::max<std::size_t>(1, std::max(sysconf(_SC_OPEN_MAX) - forAllElse, 0L) / run::allOutputs().size());
}

}  // namespace

Feeder::Feeder(std::vector<std::unique_ptr<run::Run>> runs, const run::RunContext& context, bool coupled)
    : convoys_(context.backend.device.get(), runs.size()),
      runs_(std::move(runs)),
      context_(context),
      coupled_(coupled),
      outcomes_(runs_.size()) {}

void Feeder::admit() {
    for (; admitted_ < runs_.size(); ++admitted_) {
        const bool stopping = context_.frontend.stopRequests() > 0 || (queueAnnounced_ && context_.outOfTime());
        if (stopping && !coupled_) return;
        if (!coupled_ && underWay_ >= mostRunsForFiles()) return announceQueue("The limit on open files allows");
        ++underWay_;
        try {
            convoys_.runAlone(admitted_, [&] {
                const auto reserve = reserveFor(coupled_ ? 0 : underWay_ - 1, context_.backend.device.get());
                runs_[admitted_]->start();
            });
        } catch (const gpu::OutOfMemory&) {
            if (coupled_ || underWay_ == 1) {
                failMember(admitted_);
                continue;
            }
            --underWay_;
            return announceQueue("The device's memory holds");
        } catch (const std::exception&) {
            failMember(admitted_);
        }
    }
}

void Feeder::announceQueue(const char* cause) {
    if (std::exchange(queueAnnounced_, true)) return;
    context_.frontend.tell(fmt::format("{} {} simulations. The other {} wait for their turn.\n", cause, underWay_,
                                       runs_.size() - admitted_));
}

bool Feeder::feed() {
    convoys_.runWhile(
        [&](std::size_t member) { return member < admitted_ && runs_[member] && !runs_[member]->paused(); },
        [&](std::size_t member) {
            giveSlice(member);
            if (!runs_[member]) admit();
        });
    return underWay_ > 0;
}

void Feeder::giveSlice(std::size_t member) {
    try {
        runs_[member]->advance();
    } catch (const std::exception&) {
        return failMember(member);
    }
    if (runs_[member]->exitCode()) retire(member);
}

/// It runs inside the handler of the member's exception.
void Feeder::failMember(std::size_t member) {
    const std::string cause = describeCurrentFailure();
    const std::string message = runs_[member]->attributed(cause);
    runs_[member]->fail(cause);
    retire(member);
    outcomes_[member].kind = MemberOutcome::Kind::failed;
    if (coupled_) throw Error(message);
    context_.frontend.tell(io::fatalErrorText(message) + '\n');
}

void Feeder::failAll(const std::string& message) {
    for (std::size_t member = 0; member < admitted_; ++member) {
        if (runs_[member]) runs_[member]->fail(message);
    }
}

void Feeder::retire(std::size_t member) {
    const std::unique_ptr<run::Run> run = std::move(runs_[member]);
    const std::optional<io::Timing>& timing = run->timing();
    outcomes_[member] = {run->complete() ? MemberOutcome::Kind::complete : MemberOutcome::Kind::stopped,
                         run->exitCode().value_or(1), timing ? timing->nanosecondsPerDay() : 0};
    --underWay_;
}

}  // namespace wavemd::ensemble
