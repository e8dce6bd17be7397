#pragma once

#include <vector>

#include "schedule/streams.hpp"

namespace simulator {

/// Adds to a stream. That of a graph is done once for each launch.
using Work = std::function<void(Stream&)>;

/// What streams were given while they were captured.
struct Capture {
    struct Operation {
        std::size_t lane;
        Work work;
    };

    std::vector<Stream*> lanes;  // the stream that began it, and those that have waited for it
    std::vector<Operation> operations;
};

}  // namespace simulator
