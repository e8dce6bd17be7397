#include "cli/backend_flags.hpp"

namespace wavemd::cli {

std::vector<std::string> backendChoices() { return {"auto", "gpu", "cpu", "emulator", "emulator32", "reference"}; }

void addBackendFlags(Flags& flags, run::BackendOptions& options) {
    flags.addChoice("backend", backendChoices(), options.name,
                    "What computes. auto takes a GPU if there is one, and the CPU otherwise. The emulators run the GPU "
                    "kernels on the CPU, with waves of 64 or 32 lanes. reference uses double precision and plain "
                    "loops.");
    flags.add("gpu_id", "IDS", options.gpuIds, "The GPUs that the ranks of a node take in turn, as in 01 or 0,11.");
    const auto cap = [&options](int threads) {
        if (threads != 0 && (options.threads == 0 || threads < options.threads)) options.threads = threads;
    };
    flags.add("ntomp", cap, "The most CPU threads to compute with.");
    flags.add("nt", cap, "The same as -ntomp.");
    flags.add("maxmem", options.mebibytes, "Take at most X MiB of the device's memory.");
}

void addSplitFlags(Flags& flags, run::BackendOptions& options) {
    flags.add("dd", options.domains, "The domains along x, y and z, on several ranks. By default wavemd chooses.");
    flags.add("npme", options.meshRanks, "Give the FFT of PME to N ranks of its own. By default all ranks share it.");
}

}  // namespace wavemd::cli
