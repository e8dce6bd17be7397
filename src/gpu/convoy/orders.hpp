#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "gpu/convoy/convoys.hpp"
#include "gpu/runtime.hpp"

namespace wavemd::gpu {

struct Orders;
using Sequence = std::shared_ptr<const Orders>;

/// One piece of work that is held back.
struct Order {
    enum class Kind : std::uint8_t { launch, wait, sequences, other };

    Kind kind{};
    Lane lane{};
    Lane awaited{};
    Launch launch{};              // without its pointers
    std::size_t argumentsAt = 0;  // in Orders::bytes
    std::vector<Sequence> sequences;
    std::function<void(Queue&)> other;
};

struct Orders {
    std::vector<Order> list;
    std::string bytes;

    void addLaunch(Lane lane, const Launch& launch);
    void clear();
};

/// One list that holds each of `lists` in its own order. Like launches become parts of one, and like waits one wait.
/// With `blankParts`, each launch starts with that many parts that do nothing.
void merge(std::span<const Orders* const> lists, int blankParts, Orders& merged);

}  // namespace wavemd::gpu
