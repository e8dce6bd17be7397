#include "run/backend.hpp"

#include <fmt/core.h>
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <sstream>

#include "base/error.hpp"
#include "gpu/kernels.hpp"
#include "run/options.hpp"
#include "verify/tunings.hpp"

namespace wavemd::run {
namespace {

std::vector<int> parseGpuIds(const std::string& text) {
    constexpr std::size_t mostDigits = 4;
    std::vector<std::string> words;
    if (text.find(',') == std::string::npos) {
        for (const char digit : text) words.emplace_back(1, digit);
    } else {
        std::istringstream list(text);
        for (std::string word; std::getline(list, word, ',');) words.push_back(word);
    }
    std::vector<int> ids;
    for (const std::string& word : words) {
        if (word.empty() || word.size() > mostDigits || word.find_first_not_of("0123456789") != std::string::npos) {
            throw Error(
                fmt::format("GMX_GPU_ID or -gpu_id takes digits, as in 01, or a list, as in 0,11, not '{}'.", text));
        }
        ids.push_back(std::stoi(word));
    }
    return ids;
}

gpu::DeviceKind deviceKindOf(const std::string& name) {
    if (name == "gpu") return gpu::DeviceKind::gpu;
    if (name == "emulator") return gpu::DeviceKind::emulator64;
    return name == "emulator32" ? gpu::DeviceKind::emulator32 : gpu::DeviceKind::cpu;
}

std::string gpuIdsOf(const BackendOptions& options) {
    const char* fromEnvironment = std::getenv("GMX_GPU_ID");
    return options.gpuIds.empty() && fromEnvironment != nullptr ? fromEnvironment : options.gpuIds;
}

Backend openNamed(const std::string& name, const BackendOptions& options, const comm::Ranks& ranks, md::Crew* crew) {
    Backend backend{.name = name, .crew = crew};
    if (name != "gpu" && !options.gpuIds.empty()) {
        backend.note = fmt::format("Ignoring -gpu_id: the {} back end uses no GPU.", name);
    }
    if (name == "reference") return backend;
    if (name == "gpu") backend.gpuIndex = chooseGpu(gpuIdsOf(options), gpu::gpuCount(), ranks.indexOnNode());
    const gpu::DeviceOptions device{
        .index = backend.gpuIndex,
        .threads = threadCount(options, ranks),
        .memoryLimit = static_cast<std::size_t>(std::ceil(std::min(options.mebibytes * 0x1p20, 0x1p62)))};
    backend.device = std::make_unique<gpu::Device>(deviceKindOf(name), device);
    backend.untuned = gpu::tuningOf(*backend.device);
    return backend;
}

}  // namespace

/// Ranks that share a node and were not bound to cores share its cores.
int threadCount(const BackendOptions& options, const comm::Ranks& ranks) {
    if (options.threads < 0) throw Error("The number of threads cannot be negative.");
    // Either number is a cap. Threads beyond the processors gain nothing, and very many exhaust the memory.
    constexpr int harmlessThreads = 64;
    const int most = std::max(omp_get_num_procs(), harmlessThreads);
    if (options.threads > 0) return std::min(options.threads, most);
    if (std::getenv("OMP_NUM_THREADS") != nullptr) return std::min(omp_get_max_threads(), most);
    return std::max(1, omp_get_num_procs() / ranks.countOnNode());
}

int chooseGpu(const std::string& gpuIds, int visible, int rankOnNode) {
    const std::vector<int> ids = parseGpuIds(gpuIds);
    if (ids.empty()) return rankOnNode % std::max(visible, 1);
    if (const int highest = std::ranges::max(ids); highest >= visible) {
        throw Error(
            fmt::format("GMX_GPU_ID or -gpu_id names GPU {}, but the number of visible GPUs is {}.", highest, visible));
    }
    return ids[rankOnNode % ids.size()];
}

Backend openBackend(const BackendOptions& options, const comm::Ranks& ranks, md::Crew* crew) {
    if (options.mebibytes < 0) throw Error("-maxmem cannot be negative.");
    omp_set_num_threads(threadCount(options, ranks));
    if (options.name != "auto") return openNamed(options.name, options, ranks, crew);
    try {
        return openNamed("gpu", options, ranks, crew);
    } catch (const Error& error) {
        if (!gpuIdsOf(options).empty()) throw;
        Backend backend = openNamed("cpu", options, ranks, crew);
        backend.note = fmt::format("Running on the CPU. {}", error.what());
        return backend;
    }
}

std::string tuneDevice(const Backend& backend, const Options& options, int atoms) {
    if (!backend.device) return {};
    gpu::Tuning& tuning = gpu::tuningOf(*backend.device) = backend.untuned;
    const std::string text = verify::applyTuning(*backend.device, atoms);
    const gpu::Tuning stored = tuning;
    tuning.graphs = options.graphs.value_or(tuning.graphs);
    tuning.singleStream = options.singleStream.value_or(tuning.singleStream);
    if (options.reproducible) {
        tuning.shapes = {};
        gpu::roundAlikeInBatches(*backend.device);
    }
    return tuning == stored ? text
                            : text + fmt::format("Launching with {}, for the flags.\n", verify::describe(tuning));
}

std::string Backend::description() const {
    if (!device) return name + ": double precision on the CPU";
    const gpu::DeviceProperties& properties = device->properties();
    if (name == "cpu") return "cpu: " + properties.name;
    if (name != "gpu") return fmt::format("{}: the GPU kernels on the CPU, {} lanes a wave", name, properties.waveSize);
    return fmt::format("gpu: number {}, {} ({}), driver {}", gpuIndex, properties.name, properties.architecture,
                       properties.driver);
}

}  // namespace wavemd::run
