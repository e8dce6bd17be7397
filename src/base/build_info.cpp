#include "base/build_info.hpp"

#include <fmt/format.h>

namespace wavemd {
namespace {

constexpr bool builtForGpus = sizeof(WAVEMD_GPU_DESCRIPTION) > 1;

}  // namespace

std::string versionText() { return "wavemd " WAVEMD_VERSION; }

std::string buildSummary() {
    return fmt::format("{} ({}); {}{}{}", versionText(), buildCommit(), WAVEMD_HOST_COMPILER, builtForGpus ? "; " : "",
                       WAVEMD_GPU_DESCRIPTION);
}

std::string buildReport() {
    return fmt::format(
        "{}\nCommit:     {}\nBack ends:  {}cpu, emulator, emulator32, reference\nGPU code:   {}\n"
        "Host code:  {}\nLibraries:  {}\n",
        versionText(), buildCommit(), builtForGpus ? "gpu, " : "", builtForGpus ? WAVEMD_GPU_DESCRIPTION : "none",
        WAVEMD_HOST_COMPILER, WAVEMD_LIBRARIES);
}

}  // namespace wavemd
