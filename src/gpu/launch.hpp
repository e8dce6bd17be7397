#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "gpu/stream.hpp"

namespace wavemd::gpu {

/// How much work a launch covers. The kernel's own block size turns it into a grid.
struct Grid {
    enum class Unit : std::uint8_t { threads, waves, blocks };
    Unit unit{};
    std::size_t count{};
    std::size_t dynamicSharedBytes{};
};

/// One thread an item. An item kernel runs exactly `count` items; a cooperative one gets whole blocks.
inline Grid items(std::size_t count) { return {Grid::Unit::threads, count}; }
inline Grid waves(std::size_t count) { return {Grid::Unit::waves, count}; }
inline Grid blocks(std::size_t count, std::size_t dynamicSharedBytes = 0) {
    return {Grid::Unit::blocks, count, dynamicSharedBytes};
}

/// The name and the builds of one kernel.
struct Kernel;

namespace detail {
/// The kernel that takes this argument block; its source sets it before main() starts.
template <class Arguments>
inline Kernel* kernelFor = nullptr;

void launchKernel(Stream& stream, const Kernel* kernel, const Grid& grid, const void* arguments, std::size_t bytes);
}  // namespace detail

/// Enqueues the kernel that belongs to the type of `arguments`. An empty grid does nothing.
template <class Arguments>
void launch(Stream& stream, const Grid& grid, const Arguments& arguments) {
    static_assert(std::is_trivially_copyable_v<Arguments>);
    // A Replay compares launches byte by byte. Outside a union, GCC 12 clears the wrong bytes after a long array.
    union {
        Arguments value;
    } block{arguments};
#if __has_builtin(__builtin_clear_padding)
    __builtin_clear_padding(&block);
#endif
    detail::launchKernel(stream, detail::kernelFor<Arguments>, grid, &block, sizeof(Arguments));
}

}  // namespace wavemd::gpu
