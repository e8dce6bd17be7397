#include "run/job.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "io/bonded_tables.hpp"
#include "io/dhdl.hpp"
#include "io/safe_files.hpp"
#include "md/model/perturbation.hpp"
#include "md/step/simulation.hpp"
#include "run/schedule.hpp"

namespace wavemd::run {
namespace {

/// Whether the earlier part's files can grow, as far as the flags and the checkpoint tell.
bool decideToAppend(const Options& options, const Restart& restart, Job& job) {
    if (options.appending == Appending::never) return false;
    std::string obstacle;
    if (restart.doublePrecision) {
        obstacle = "a double-precision GROMACS wrote the earlier files";
    } else if (restart.outputs.empty()) {
        obstacle = "the checkpoint lists no output files";
    } else if (restart.outputs[0].name ==
               nameRunFiles(options.files, job.files.directory, restart.part).outputs[Output::log]) {
        obstacle = "the earlier part ran with -noappend";
    }
    if (obstacle.empty()) return true;
    if (options.appending == Appending::required)
        throw Error(fmt::format("Cannot append: {}. Use -noappend.", obstacle));
    job.notes.push_back(fmt::format("Writing new, numbered files, since {}.", obstacle));
    return false;
}

void findRestart(const Options& options, Job& job) {
    const std::string path = job.files.pathOf(job.files.checkpointIn);
    if (job.files.checkpointIn.empty() || !io::fileExists(path)) {
        if (job.files.checkpointIn.empty() || options.appending != Appending::required) return;
        throw Error(fmt::format("-append was given, but the checkpoint {} does not exist.", path));
    }
    if (job.isRerun() || job.isMinimisation()) {
        throw Error(fmt::format("A {} cannot start from the checkpoint {}. Leave out -cpi.",
                                job.isRerun() ? "rerun" : "minimisation", path));
    }
    const Restart& restart = job.restart.emplace(readRestart(job.files, job.input));
    job.part = restart.part + 1;
    job.firstStep = restart.state.step;
    job.appending = decideToAppend(options, restart, job);
    job.notes.push_back(fmt::format("Reading checkpoint file {}: step {}, written by {}.", job.files.checkpointIn,
                                    job.firstStep, restart.writtenBy));
}

void requireRerunnable(const Job& job) {
    if (job.settings().adaptsBias) throw Error("-rerun does not support AWH.");
    if (job.settings().alchemy.walks())
        throw Error("-rerun does not support an expanded ensemble or simulated tempering.");
    if (md::perturbsAtoms(job.topology(), md::Lambda::mass) || md::perturbsConstraints(job.topology())) {
        throw Error(
            "-rerun does not support perturbed masses or constraints: their share of dH/dlambda needs the motion.");
    }
}

/// GROMACS averages these over the members of -multidir.
void refuseEnsembleRestraints(const md::Topology& topology) {
    if (!topology.interactions[md::InteractionKind::orientationRestraint].empty())
        throw Error(
            "wavemd does not support orientation restraints with -multidir, which averages them over the ensemble.");
    if (!topology.interactions[md::InteractionKind::distanceRestraint].empty() &&
        std::getenv("GMX_DISRE_ENSEMBLE_SIZE") != nullptr)
        throw Error(
            "wavemd does not support GMX_DISRE_ENSEMBLE_SIZE, which averages distance restraints over -multidir.");
}

void findLastStep(const Options& options, Job& job) {
    if (options.steps != Options::stepsOfInput) {
        job.lastStep = stepAfter(job.firstStep, options.steps);
        job.notes.push_back(fmt::format("Overriding nsteps with -nsteps {}.", options.steps));
        return;
    }
    job.lastStep = stepAfter(job.isMinimisation() ? 0 : job.settings().firstStep, job.settings().steps);
    if (job.firstStep > job.lastStep) {
        throw Error(
            fmt::format("The checkpoint {} is at step {}, beyond the last step of {}, which is {}. Extend the "
                        "run with gmx convert-tpr, or give -nsteps.",
                        job.files.checkpointIn, job.firstStep, job.files.input, job.lastStep));
    }
}

}  // namespace

void requireSupported(const io::RunInput& input, const std::string& name) {
    std::vector<std::string> lacking = input.unsupported;
    for (std::string& setting : md::unsupportedDynamics(input.system)) lacking.push_back(std::move(setting));
    if (lacking.empty()) return;
    throw Error(
        fmt::format("{} asks for what wavemd does not support:\n  {}\nChange the input, or run it with GROMACS.", name,
                    fmt::join(lacking, "\n  ")));
}

Job prepareJob(const Options& options, const std::string& directory) {
    Job job{.files = nameRunFiles(options.files, directory), .notes = options.notes};
    job.input = io::readTpr(job.files.pathOf(job.files.input));
    requireSupported(job.input, job.files.pathOf(job.files.input));
    std::vector<std::string> tables;
    for (const std::string& name : options.files.tables) tables.push_back(job.files.pathOf(name));
    std::ranges::move(io::readBondedTables(tables, job.input.system.topology), std::back_inserter(job.notes));
    if (options.directories.size() > 1) refuseEnsembleRestraints(job.topology());
    job.input.directory = directory;
    job.input.otherFiles = job.files.ofModules;
    if (job.isRerun()) requireRerunnable(job);
    job.part = job.settings().simulationPart;
    job.firstStep = job.isMinimisation() ? 0 : job.settings().firstStep;
    findRestart(options, job);
    findLastStep(options, job);
    const bool numbered = options.appending == Appending::never || (job.restart && !job.appending);
    job.files = nameRunFiles(options.files, directory, numbered ? job.part : 0, io::writesDhdlFile(job.settings()));
    return job;
}

}  // namespace wavemd::run
