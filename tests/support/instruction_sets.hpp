#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdint>
#include <functional>

namespace wavemd::test {

/// Runs `check` with the cpu device's twins in each instruction set that this processor has.
inline void withEachInstructionSet(const std::function<void()>& check) {
    for (std::int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) {
        SCOPED_TRACE(hwy::TargetName(left & -left));
        hwy::SetSupportedTargetsForTest(left);  // the best of those that are left
        check();
        hwy::SetSupportedTargetsForTest(0);
    }
}

}  // namespace wavemd::test
