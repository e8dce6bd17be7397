#pragma once

#include <memory>
#include <string>

#include "comm/ranks.hpp"
#include "gpu/tuning.hpp"

namespace wavemd::run {

struct BackendOptions {
    std::string name = "auto";
    std::string gpuIds;    // -gpu_id: digits, or numbers between commas
    int threads = 0;       // the most CPU threads; 0 sets no limit
    double mebibytes = 0;  // the most device memory; 0 sets no limit
};

/// What computes.
struct Backend {
    std::string name;                     // never `auto`
    std::unique_ptr<gpu::Device> device;  // none for `reference`
    gpu::Tuning untuned;                  // as the device opened
    int gpuIndex = 0;
    std::string note;  // why no GPU was taken, where `auto` or -gpu_id suggests one

    /// One line for a log, such as "gpu: NVIDIA H100 (sm_90), number 0".
    std::string description() const;
};

/// The ranks of a node take its GPUs, or those of -gpu_id, in turn. Only `auto` falls back to the CPU.
Backend openBackend(const BackendOptions& options, const comm::Ranks& ranks);

/// The GPU for a rank, out of `visible` ones.
int chooseGpu(const std::string& gpuIds, int visible, int rankOnNode);

}  // namespace wavemd::run
