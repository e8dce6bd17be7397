#pragma once

#include <fmt/core.h>

#include <stdexcept>

namespace simulator {

/// Something that a card would get wrong, refuse, or leave to chance.
struct Fault : std::runtime_error {
    using std::runtime_error::runtime_error;
};

template <class... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void fail(fmt::format_string<Arguments...> text, Arguments... arguments) {
    throw Fault(fmt::vformat(text, fmt::make_format_args(arguments...)));
}

}  // namespace simulator
