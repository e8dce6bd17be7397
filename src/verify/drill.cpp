#include "verify/drill.hpp"

#include <fmt/core.h>
#include <omp.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.hpp"
#include "gpu/kernels.hpp"
#include "gpu/probes.hpp"
#include "verify/snapshot.hpp"

namespace wavemd::verify {
namespace {

using gpu::probes::Poke;

/// It goes straight to the queue, so that it counts as the work of the kernel that is being launched.
void poke(gpu::Stream& stream, void* address, int rounds) {
    const Poke arguments{gpu::detail::SpanAccess::make(static_cast<int*>(address), 1), rounds};
    stream.queue().launch({gpu::detail::kernelFor<Poke>, &arguments, 1, {1, 0}, false});
    stream.synchronize();
}

/// The later half of the kernel's stores to each buffer are lost.
void launchLosingStores(gpu::Stream& stream, const gpu::Launch& launch) {
    constexpr std::size_t word = 4;
    const Snapshot before(stream, launch);
    stream.queue().launch(launch);
    const Snapshot after(stream, launch);
    for (std::size_t operand = 0; operand < after.operands().size(); ++operand) {
        const std::span<std::byte> old = before.contents(operand);
        const std::span<std::byte> now = after.contents(operand);
        std::vector<std::size_t> changed;
        for (std::size_t at = 0; at + word <= now.size(); at += word) {
            if (std::memcmp(&old[at], &now[at], word) != 0) changed.push_back(at);
        }
        for (std::size_t i = changed.size() / 2; i < changed.size(); ++i)
            std::memcpy(&now[changed[i]], &old[changed[i]], word);
    }
    after.writeBack(stream);
}

void spin(gpu::Stream& stream, double seconds) {
    constexpr int roundsOfALaunch = 1 << 20;  // under a second
    gpu::DeviceBuffer<int> counter(stream.device(), 1);
    for (const double end = omp_get_wtime() + seconds; omp_get_wtime() < end;) {
        poke(stream, gpu::detail::SpanAccess::pointer(counter.span()), roundsOfALaunch);
    }
}

void writePastTheEnd(gpu::Stream& stream, const gpu::Launch& launch) {
    const Operand operand = operandsOf(stream.device().runtime(), launch).back();
    poke(stream, operand.address + (operand.bytes + sizeof(int) - 1) / sizeof(int) * sizeof(int), 1);
}

}  // namespace

Plant Plant::parse(const std::string& text) {
    constexpr std::array<std::string_view, 4> kinds{"wrong", "fault", "hang", "overrun"};
    const std::size_t colon = text.rfind(':');
    const auto* kind = std::ranges::find(kinds, text.substr(colon + 1));
    if (colon == std::string::npos || kind == kinds.end()) {
        throw Error(fmt::format("-plant takes KERNEL:wrong, :fault, :hang or :overrun, not '{}'.", text));
    }
    for (const gpu::Kernel* kernel : gpu::allKernels()) {
        if (kernel->name == text.substr(0, colon)) return {kernel, static_cast<Kind>(kind - kinds.begin())};
    }
    throw Error(fmt::format("-plant names '{}', which is no kernel; -list prints them.", text.substr(0, colon)));
}

void Plant::launch(gpu::Stream& stream, const gpu::Launch& launch, double hangSeconds) const {
    if (kind == Kind::wrong) return launchLosingStores(stream, launch);
    stream.queue().launch(launch);
    constexpr std::uintptr_t unmapped = 256;
    if (kind == Kind::fault) poke(stream, reinterpret_cast<void*>(unmapped), 1);
    if (kind == Kind::hang) spin(stream, hangSeconds);
    if (kind == Kind::overrun) writePastTheEnd(stream, launch);
}

}  // namespace wavemd::verify
