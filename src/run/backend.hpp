#pragma once

#include <memory>
#include <string>

#include "base/vector.hpp"
#include "comm/ranks.hpp"
#include "gpu/tuning.hpp"

namespace wavemd::md {
class Crew;
}

namespace wavemd::run {

struct BackendOptions {
    std::string name = "auto";
    std::string gpuIds;    // -gpu_id: digits, or numbers between commas
    int threads = 0;       // the most CPU threads; 0 sets no limit
    Int3 domains;          // -dd
    int meshRanks = 0;     // -npme
    double mebibytes = 0;  // the most device memory; 0 sets no limit
};

struct Options;

/// What computes.
struct Backend {
    std::string name;                     // never `auto`
    std::unique_ptr<gpu::Device> device;  // none for `reference`
    gpu::Tuning untuned;                  // as the device opened
    int gpuIndex = 0;
    md::Crew* crew = nullptr;  // the ranks that share each system, if there are several
    std::string note;          // why no GPU was taken, where `auto` or -gpu_id suggests one

    /// One line for a log, such as "gpu: NVIDIA H100 (sm_90), number 0".
    std::string description() const;
};

/// The CPU threads of this rank.
int threadCount(const BackendOptions& options, const comm::Ranks& ranks);

/// The ranks of a node take its GPUs, or those of -gpu_id or else GMX_GPU_ID, in turn. Only `auto` falls back to the
/// CPU.
Backend openBackend(const BackendOptions& options, const comm::Ranks& ranks, md::Crew* crew = nullptr);

/// Readies the device for a system of this size, and returns lines for the log.
std::string tuneDevice(const Backend& backend, const Options& options, int atoms);

/// The GPU for a rank, out of `visible` ones.
int chooseGpu(const std::string& gpuIds, int visible, int rankOnNode);

}  // namespace wavemd::run
