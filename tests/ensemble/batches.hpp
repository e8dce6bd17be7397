#pragma once

#include <fmt/core.h>

#include "io/safe_files.hpp"
#include "support/sandbox.hpp"

namespace wavemd::test {

inline constexpr const char* repeatable = " -reprod -nstlist 10 -xvg none -nobackup -cpi ";

class Batches : public Sandbox {
protected:
    /// Fills SET/0 to SET/3, and gives the flags that run them.
    std::string ladder(const std::string& set) const { return fill(set, "argon-100 argon-106 argon-112 argon-119"); }
    std::string windows(const std::string& set) const {
        return fill(set, "umbrella-1 umbrella-2 umbrella-3 umbrella-4");
    }

    std::string fill(const std::string& set, const std::string& inputs) const {
        std::string flags = std::string(repeatable) + "-multidir";
        int member = 0;
        for (const std::string& input : wordsOf(inputs)) {
            take(input + ".tpr", fmt::format("{}/{}/topol.tpr", set, member));
            flags += fmt::format(" {}/{}", set, member++);
        }
        return flags + ' ';
    }

    static void expectSameResults(const std::string& a, const std::string& b) {
        for (const std::string& member : filesIn(a)) {
            for (const char* name : {"ener.edr", "confout.gro", "pullx.xvg"}) {
                const std::string path = fmt::format("/{}/{}", member, name);
                if (name != std::string("pullx.xvg") || io::fileExists(a + path)) {
                    EXPECT_TRUE(sameFiles(a + path, b + path));
                }
            }
        }
    }

    static void plantClash(const std::string& folder) {
        io::writeFile(folder + "/state.tpr", contentsOf(folder + "/topol.tpr"));
        editCheckpoint(folder + "/state", [](io::Checkpoint& state) { state.x[1] = state.x[0] + Float3{1e-3F, 0, 0}; });
    }
};

}  // namespace wavemd::test
