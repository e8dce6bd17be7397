#include "runtime/node.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>

namespace simulator {
namespace {

std::string setting(const char* name, const char* otherwise) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != 0 ? value : otherwise;
}

std::uint64_t seedSetting() {
    const std::string text = setting("AMD_SIMULATOR_SEED", "1");
    std::uint64_t seed = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seed);
    if (error != std::errc() || *end != 0) fail("AMD_SIMULATOR_SEED is '{}', but must be a whole number", text);
    return seed;
}

}  // namespace

Node::Node() : card(Card::named(setting("AMD_SIMULATOR_CARD", ""))), streams(seedSetting()) {
    const std::string path = setting("AMD_SIMULATOR_LOG", "");
    if (path.empty()) return;
    log = std::fopen(path.c_str(), "a");
    if (log == nullptr) fail("AMD_SIMULATOR_LOG names {}, which cannot be written", path);
    std::setvbuf(log, nullptr, _IONBF, 0);
}

Stream* Node::streamOf(hipStream_t handle, bool mayBeCaptured) {
    auto* stream = reinterpret_cast<Stream*>(handle);
    if (isCaptured(stream) && !mayBeCaptured) return nullptr;
    return handle == nullptr ? &nullStream : streams.has(stream) ? stream : nullptr;
}

bool Node::isCaptured(const Stream* stream) const { return std::ranges::count(capture.lanes, stream) > 0; }

void Node::submit(Stream& stream, Work work) {
    const auto lane = std::ranges::find(capture.lanes, &stream);
    if (lane == capture.lanes.end()) return work(stream);
    capture.operations.push_back({static_cast<std::size_t>(lane - capture.lanes.begin()), std::move(work)});
}

hipError_t& lastError() {
    static thread_local hipError_t error = hipSuccess;
    return error;
}

hipError_t call(const std::function<hipError_t(Node&)>& action) {
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    try {
        static Node* const node = new Node;  // outlives the program's own static objects
        const hipError_t status = action(*node);
        if (status != hipSuccess && status != hipErrorNotReady) lastError() = status;
        return status;
    } catch (const Fault& fault) {
        fmt::print(stderr, "The simulated card stops: {}\n", fault.what());
        std::abort();
    }
}

}  // namespace simulator
