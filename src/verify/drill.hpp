#pragma once

#include <cstdint>
#include <string>

#include "gpu/runtime.hpp"

namespace wavemd::verify {

/// A fault that is put into the fast build of one kernel on purpose.
struct Plant {
    enum class Kind : std::uint8_t { wrong, fault, hang, overrun };

    const gpu::Kernel* kernel;
    Kind kind;

    /// From KERNEL:KIND. Throws an Error that says what is wrong with the text.
    static Plant parse(const std::string& text);

    /// Makes the launch, with the fault. A hang ends by itself after `hangSeconds`.
    void launch(gpu::Stream& stream, const gpu::Launch& launch, double hangSeconds) const;
};

}  // namespace wavemd::verify
