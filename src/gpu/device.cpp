#include "gpu/device.hpp"

#include "base/error.hpp"
#include "gpu/convoy/convoys.hpp"
#include "gpu/replay.hpp"

namespace wavemd::gpu {

Device::Device(DeviceKind kind, const DeviceOptions& options)
    : runtime_(kind == DeviceKind::gpu ? makeVendorRuntime(options) : makeHostRuntime(kind, options)) {
    runtime_->memoryLimit = options.memoryLimit;
}

Device::~Device() = default;

const DeviceProperties& Device::properties() const { return runtime_->properties; }

Tuning& tuningOf(Device& device) { return device.runtime().tuning; }

std::vector<DeviceKind> availableDevices() {
    std::vector<DeviceKind> kinds{DeviceKind::emulator64, DeviceKind::emulator32, DeviceKind::cpu};
    try {
        const Device gpu(DeviceKind::gpu);
    } catch (const Error&) {
        return kinds;
    }
    kinds.insert(kinds.begin(), DeviceKind::gpu);
    return kinds;
}

const char* backendName(DeviceKind kind) {
    switch (kind) {
        case DeviceKind::gpu: return "gpu";
        case DeviceKind::emulator64: return "emulator";
        case DeviceKind::emulator32: return "emulator32";
        default: return "cpu";
    }
}

Event::Event(Device& device) : handle_(device.runtime().makeEvent(false)) {}
Event::Event(Event&&) noexcept = default;
Event& Event::operator=(Event&&) noexcept = default;
Event::~Event() = default;

bool Event::done() const { return handle_->done(); }
void Event::wait() const { handle_->wait(); }

Stream::Stream(Device& device, Priority priority)
    : device_(&device),
      isInConvoy_(device.runtime().convoys != nullptr && device.runtime().convoys->isInMember()),
      queue_(isInConvoy_ ? device.runtime().convoys->makeQueue(Lane::main) : device.runtime().makeQueue(priority)) {}

Stream::Stream(Stream& main, Priority priority)
    : device_(main.device_), isInConvoy_(main.isInConvoy_), queue_(main.queue_) {
    if (tuningOf(*device_).singleStream) return;
    Runtime& runtime = device_->runtime();
    queue_ = isInConvoy_ ? runtime.convoys->makeQueue(priority == Priority::high ? Lane::urgent : Lane::bulk)
                         : runtime.makeQueue(priority);
}

Stream::~Stream() = default;

Queue& Stream::queue() const {
    if (heldBy_ != nullptr) heldBy_->release();
    return *queue_;
}

void Stream::synchronize() { queue().synchronize(); }

void Stream::record(Event& event) {
    queue().adapt(event.handle_);
    queue().record(event.handle());
}

void Stream::waitFor(Stream& other) {
    if (Replay* replay = device_->runtime().replay) return replay->noteWait(*this, other);
    queue().waitFor(other.queue());
}

}  // namespace wavemd::gpu
