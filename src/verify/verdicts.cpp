// The report as JSON, which is also the form in which a verdict is stored.

#include "verify/verdicts.hpp"

#include <fmt/core.h>
#include <link.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/processor.hpp"
#include "gpu/kernels.hpp"
#include "io/digest.hpp"
#include "io/markup.hpp"
#include "io/output_file.hpp"
#include "verify/report.hpp"

namespace wavemd::verify {
namespace {

using Json = nlohmann::ordered_json;

constexpr int reportVersion = 1;

/// A digest of the program's notes, among them the linker's hash of all its code.
std::string binaryIdentity() {
    std::string notes;
    const auto readProgram = [](dl_phdr_info* program, std::size_t, void* to) {
        for (const ElfW(Phdr) & segment : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
            const auto* bytes = reinterpret_cast<const char*>(program->dlpi_addr + segment.p_vaddr);
            if (segment.p_type == PT_NOTE) static_cast<std::string*>(to)->append(bytes, segment.p_memsz);
        }
        return 1;  // the program comes first, and the libraries are of no interest
    };
    dl_iterate_phdr(readProgram, &notes);
    return io::digestOf(notes);
}

std::string verdictFolder() {
    for (const auto& [variable, below] :
         {std::pair{"WAVEMD_VERDICTS", ""}, {"XDG_CACHE_HOME", "/wavemd"}, {"HOME", "/.cache/wavemd"}}) {
        if (const char* value = std::getenv(variable); value != nullptr && *value != 0)
            return std::string(value) + below;
    }
    return {};
}

Json jsonOf(const Finding& finding) {
    Json json{{"kernel", finding.kernel.empty() ? Json() : Json(finding.kernel)},
              {"kind", nameOf(finding.outcome.failure)},
              {"check", finding.check},
              {"detail", finding.outcome.detail},
              {"safe_build_passes", finding.safeBuildPasses},
              {"suspects", finding.suspects}};
    if (const Deviation& worst = finding.outcome.worst; !worst.quantity.empty()) {
        json["worst"] = {{"quantity", worst.quantity},
                         {"element", worst.element},
                         {"expected", worst.expected},
                         {"found", worst.found},
                         {"tolerance", worst.tolerance}};
    }
    return json;
}

Json launchedKernels(const Outcome& outcome) {
    Json names = Json::array();
    for (const gpu::Kernel* kernel : gpu::allKernels()) {
        if (outcome.reached[kernel->index]) names.push_back(kernel->name);
    }
    return names;
}

}  // namespace

std::string jsonText(const Report& report) {
    const gpu::GpuBuild build = gpu::gpuBuild();
    Json json{{"version", reportVersion},
              {"verdict", nameOf(report.verdict())},
              {"exit_code", static_cast<int>(report.verdict())},
              {"drill", report.isDrill},
              {"date", io::timestamp()},
              {"node", hostName()},
              {"binary", binaryIdentity()},
              {"backend", gpu::backendName(report.device.kind)},
              {"device", report.device.name},
              {"bus_id", report.busId},
              {"architecture", report.device.architecture},
              {"driver", report.device.driver},
              {"compiler", build.compiler},
              {"fast_flags", build.fastFlags},
              {"safe_flags", build.safeFlags},
              {"checks", Json::object()},
              {"kernels", Json::object()},
              {"failures", Json::array()},
              {"launches", Json::object()}};
    if (!report.obstacle.empty()) json["error"] = report.obstacle;
    for (const CheckRecord& check : report.checks) {
        json["checks"][check.name] = nameOf(check.outcome.failure);
        json["launches"][check.name] = launchedKernels(check.outcome);
    }
    for (const KernelRecord& kernel : report.kernels) json["kernels"][kernel.name] = nameOf(kernel.verdict);
    for (const Finding& finding : report.findings) json["failures"].push_back(jsonOf(finding));
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string verdictPath(const gpu::DeviceProperties& device, const std::string& busId) {
    const std::string folder = verdictFolder();
    if (folder.empty()) return {};
    const std::string identity =
        fmt::format("{}\n{}\n{}\n{}\n{}", binaryIdentity(), device.name, device.architecture, device.driver, busId);
    return fmt::format("{}/{}-{}.json", folder, hostName(), io::digestOf(identity));
}

void storeAmongVerdicts(const std::string& path, const std::string& text) {
    const std::string temporary = fmt::format("{}.{}", path, getpid());  // the path holds the node's name
    std::error_code error;
    std::filesystem::create_directories(std::filesystem::path(path).parent_path(), error);
    io::writeFile(temporary, text);
    std::filesystem::rename(temporary, path, error);
    if (error) throw Error(fmt::format("Could not store {}: {}.", path, error.message()));
}

void storeVerdict(const Report& report, const std::string& path) { storeAmongVerdicts(path, jsonText(report)); }

std::vector<std::string> applyVerdict(gpu::Device& device) {
    const std::string path = verdictPath(device.properties(), device.runtime().busId);
    std::ifstream file(path);
    if (!file) return {};
    std::vector<std::string> lines;
    try {
        const Json json = Json::parse(file);
        if (json.at("version") != reportVersion) return {fmt::format("Ignoring {}, which has another version.", path)};
        if (json.at("verdict") == nameOf(Verdict::wrong)) {
            throw Error(
                fmt::format("'wavemd verify' found that {} computes wrongly on this node, even with safe builds; see "
                            "{}. Once that is mended, run it again.",
                            device.properties().name, path));
        }
        for (const auto& [kernel, verdict] : json.at("kernels").items()) {
            if (verdict != nameOf(Verdict::rightWithSafeBuilds)) continue;
            gpu::useSafeBuild(device, kernel);
            lines.push_back(
                fmt::format("Using the safe build of kernel {}, since its fast build failed 'wavemd verify' "
                            "on this node ({}).",
                            kernel, path));
        }
    } catch (const Json::exception& error) {
        throw Error(fmt::format("The verdict in {} is damaged ({}). Run 'wavemd verify' again.", path, error.what()));
    }
    return lines;
}

}  // namespace wavemd::verify
