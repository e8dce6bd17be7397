#pragma once

#include <string_view>

namespace simulator::tests {

/// A kernel of probes.hip.cpp. Each takes one device array of unsigned integers, and at most 256 threads a block.
const void* probe(std::string_view name);

}  // namespace simulator::tests
