#include "run/log_opening.hpp"

#include <fmt/core.h>
#include <omp.h>
#include <unistd.h>

#include <filesystem>
#include <numeric>

#include <cmath>
#include "base/build_info.hpp"
#include "base/processor.hpp"
#include "io/lambda_log.hpp"
#include "io/log.hpp"
#include "io/markup.hpp"
#include "verify/report.hpp"

namespace wavemd::run {
namespace {

std::string programText(const Job& job, const Options& options, const Backend& backend) {
    const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe");
    return fmt::format(
        "{}\nHost:      {}, process {}\nBack end:  {}\n{}\n"
        "Executable:   {}\nData prefix:  {}\nWorking dir:  {}\nCommand line:\n  {}\n\n"
        "GROMACS version:  2026.3, as {} follows it\nPrecision:        {}\nCommit:           {}\n\n",
        versionText(), hostName(), getpid(), backend.description(),
        backend.note.empty() ? "" : "Note: " + backend.note + '\n', io::printable(program),
        io::printable(program.parent_path().parent_path()),
        io::printable(std::filesystem::weakly_canonical(std::filesystem::current_path() / job.files.directory)),
        options.commandLine, versionText(), backend.device ? "mixed" : "double", buildCommit());
}

std::string processorText(const Backend& backend) {
    const std::string cores = processorFact("cpu cores");
    const int units = omp_get_num_procs();
    const std::string size = fmt::format("Running on 1 node with total {} cores, {} processing units\n",
                                         cores.empty() ? std::to_string(units) : cores, units);
    return fmt::format("{}Hardware detected:\n  CPU info:\n    Vendor: {}\n    Brand: {}\n\n",
                       backend.crew == nullptr ? size : "", processorFact("vendor_id"), processorFact("model name"));
}

std::string systemText(const md::System& system) {
    const md::Topology& topology = system.topology;
    const double charge = std::accumulate(topology.charges.begin(), topology.charges.end(), 0.0);
    std::string text = fmt::format("There are: {} Atoms\n", topology.atomCount());
    const auto rounded = [](double value) { return std::round(value * 1000) / 1000 + 0.0; };  // never -0
    double inStateA = charge;
    double inStateB = charge;
    for (const md::PerturbedAtom& perturbed : topology.perturbedAtoms) {
        inStateA += perturbed.charge[0] - topology.charges[perturbed.atom];
        inStateB += perturbed.charge[1] - topology.charges[perturbed.atom];
    }
    text += topology.perturbedAtoms.empty() ? fmt::format("System total charge: {:.3f}\n", rounded(charge))
                                            : fmt::format("System total charge, top. A: {:.3f} top. B: {:.3f}\n",
                                                          rounded(inStateA), rounded(inStateB));
    const md::MotionRemoval mode = system.settings.motionRemoval.mode;
    if (mode == md::MotionRemoval::none || system.settings.minimises())
        return text + "Center of mass motion is not removed\n";
    text += fmt::format(
        "Center of mass motion removal mode is {}\nWe have the following groups for center of mass motion removal:\n",
        mode == md::MotionRemoval::angular  ? "Angular"
        : mode == md::MotionRemoval::linear ? "Linear"
                                            : "Linear-acceleration-correction");
    int number = 0;
    for (const std::string& name : topology.motionRemovalGroups.names)
        text += fmt::format("{:3}:  {}\n", number++, io::printable(name));
    return text;
}

}  // namespace

std::string linesText(const std::vector<std::string>& lines) {
    std::string text;
    for (const std::string& line : lines) text += line + '\n';
    return text;
}

std::string openingText(const Job& job, const Options& options, const Backend& backend, const std::string& setUpText) {
    std::string text = job.appending ? "\nRestarting from checkpoint, appending to previous log file.\n\n" : "";
    text += programText(job, options, backend) + processorText(backend);
    text += fmt::format("Reading file {}, {} ({} precision)\n{}\n", job.files.input, job.input.writtenBy,
                        job.input.doublePrecision ? "double" : "single", linesText(job.notes));
    if (!job.appending) text += io::parametersText(job.input.parameters);
    if (job.settings().alchemy.hasLambdas()) text += io::lambdasText(job.settings().startLambdas(), true);
    return text + systemText(job.input.system) + setUpText + io::startedText();
}

}  // namespace wavemd::run
