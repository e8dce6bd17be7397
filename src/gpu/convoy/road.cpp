#include "gpu/convoy/road.hpp"

#include <utility>

namespace wavemd::gpu {

Road::Road(Device& device)
    : streams_{Stream(device, Priority::high), Stream(device, Priority::high), Stream(device, Priority::normal)} {}

void Road::send(const Orders& orders, DeviceSpan<const char> bytesOnDevice,
                const std::function<void(const std::vector<Sequence>&)>& sendSequences) {
    LaunchHook* hook = sendSequences ? main().device().runtime().hook.get() : nullptr;  // a graph cannot hold its work
    for (const Order& order : orders.list) {
        if (order.kind == Order::Kind::sequences) {
            join();
            sendSequences(order.sequences);
        } else if (order.kind == Order::Kind::wait) {
            const auto awaited = static_cast<std::size_t>(order.awaited);
            if (order.awaited == Lane::main) isForked_[static_cast<std::size_t>(order.lane)] = true;
            if (order.awaited == Lane::main || isForked_[awaited])
                streamFor(order.lane).queue().waitFor(streams_[awaited].queue());
        } else if (order.kind == Order::Kind::other) {
            order.other(streamFor(order.lane).queue());
        } else {
            Launch launch = order.launch;
            launch.arguments = &orders.bytes[order.argumentsAt];
            if (launch.parts > 0 && !bytesOnDevice.empty())
                launch.partsOnDevice = detail::SpanAccess::pointer(bytesOnDevice) + order.argumentsAt;
            Stream& stream = streamFor(order.lane);
            hook != nullptr ? hook->launch(stream, launch) : stream.queue().launch(launch);
        }
    }
    join();
}

Stream& Road::streamFor(Lane lane) {
    const auto index = static_cast<std::size_t>(lane);
    if (lane != Lane::main && !std::exchange(isForked_[index], true)) streams_[index].queue().waitFor(main().queue());
    return streams_[index];
}

void Road::join() {
    for (std::size_t side = 1; side < streams_.size(); ++side) {
        if (std::exchange(isForked_[side], false)) main().queue().waitFor(streams_[side].queue());
    }
}

}  // namespace wavemd::gpu
