#pragma once

#include <array>
#include <cstddef>

#include "gpu/kernel_table.hpp"

namespace wavemd::gpu {

class Emulator;

/// What one lane hands to a wave operation.
struct alignas(32) LaneValue {
    std::array<std::byte, 32> bytes;
};

/// The state that the threads of an emulated block share.
struct HostBlock {
    Emulator* emulator;
    LaneValue* exchange;  // one value a lane, for the wave operation that comes next
    void* shared;
    void* dynamicShared;
    LaunchExtent extent;
    int index, count, size, waveSize;
};

struct HostThread {
    const HostBlock* block;
    int inBlock;
};

/// Where an operation stands in the kernel's source.
struct SourceLine {
    const char* file;
    int line;

    static constexpr SourceLine here(const char* callerFile = __builtin_FILE(), int callerLine = __builtin_LINE()) {
        return {callerFile, callerLine};
    }
};

namespace detail {

using CombineLanes = void (*)(LaneValue* values, int waveSize);

/// Returns when all lanes of the wave have arrived, and `combine`, if any, has run once on their values.
void meetWave(Emulator& emulator, SourceLine where, CombineLanes combine);
void meetBlock(Emulator& emulator, SourceLine where);
[[noreturn]] void reportNotUniform(SourceLine where);

/// True while no other host thread works on the same launch, so that atomics can be plain operations.
extern thread_local constinit bool runsAlone;

}  // namespace detail
}  // namespace wavemd::gpu
