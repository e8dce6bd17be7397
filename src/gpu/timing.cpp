#include <fmt/core.h>

#include <algorithm>

#include "gpu/kernels.hpp"
#include "gpu/runtime.hpp"

namespace wavemd::gpu {
namespace {

class KernelTimer final : public LaunchHook {
public:
    void launch(Stream& stream, const Launch& launch) override {
        if (used_ == maxPending) collect();
        if (used_ == intervals_.size()) {
            Runtime& runtime = stream.device().runtime();
            intervals_.push_back({runtime.makeEvent(true), runtime.makeEvent(true)});
        }
        Interval& interval = intervals_[used_];
        interval.kernel = launch.kernel;
        stream.queue().record(*interval.start);
        stream.queue().launch(launch);
        stream.queue().record(*interval.end);
        ++used_;
    }

    std::vector<KernelTime> times() {
        collect();
        std::vector<KernelTime> times = totals_;
        std::erase_if(times, [](const KernelTime& time) { return time.calls == 0; });
        std::sort(times.begin(), times.end(), [](const auto& a, const auto& b) { return a.seconds > b.seconds; });
        return times;
    }

private:
    static constexpr std::size_t maxPending = 2048;

    struct Interval {
        std::unique_ptr<Event::Handle> start, end;
        const Kernel* kernel{};
    };

    void collect() {
        for (const Interval& interval : std::span(intervals_).first(used_)) {
            interval.end->wait();
            totals_.resize(std::max<std::size_t>(totals_.size(), interval.kernel->index + 1));
            KernelTime& total = totals_[interval.kernel->index];
            if (total.calls++ == 0) total.name = interval.kernel->name;
            total.seconds += interval.end->secondsSince(*interval.start);
        }
        used_ = 0;
    }

    std::vector<Interval> intervals_;
    std::size_t used_{};
    std::vector<KernelTime> totals_;
};

}  // namespace

void startKernelTiming(Device& device) { device.runtime().hook = std::make_unique<KernelTimer>(); }

std::vector<KernelTime> kernelTimes(Device& device) {
    auto* timer = dynamic_cast<KernelTimer*>(device.runtime().hook.get());
    return timer != nullptr ? timer->times() : std::vector<KernelTime>{};
}

std::string formatKernelTimes(const std::vector<KernelTime>& times) {
    double total = 0;
    for (const KernelTime& time : times) total += time.seconds;
    std::string table =
        fmt::format("{:<40} {:>9} {:>12} {:>12} {:>6}\n", "Kernel", "Calls", "Total (ms)", "Mean (us)", "%");
    for (const KernelTime& time : times) {
        table += fmt::format("{:<40} {:>9} {:>12.3f} {:>12.2f} {:>6.1f}\n", time.name, time.calls, 1e3 * time.seconds,
                             1e6 * time.seconds / static_cast<double>(time.calls), 100 * time.seconds / total);
    }
    return table;
}

}  // namespace wavemd::gpu
