#include "cli/mdrun_options.hpp"

#include <fmt/format.h>

#include <filesystem>

#include <algorithm>
#include "base/error.hpp"
#include "cli/backend_flags.hpp"
#include "modules/module_list.hpp"

namespace wavemd::cli {
namespace {

/// Flags that only shape other options, or that nothing reads.
struct IndirectFlags {
    bool append = true;
    bool verify = true;
    bool tunePme = true;
    bool acrossPotentials = false;
    bool graphs = false, singleStream = false;
    std::string nonbonded = "auto";
    std::array<std::string, 3> otherTasks;  // -pme, -bonded and -update
    std::optional<std::string> unusedFile;
};

void addFileFlags(Flags& flags, run::Options& options, IndirectFlags& indirect) {
    run::FileChoices& files = options.files;
    flags.section("Files");
    flags.add("deffnm", "NAME", files.defaultName, "Call every file NAME.tpr, NAME.log and so on.");
    flags.add("s", "FILE", files.input, "The run input from gmx grompp (topol.tpr).");
    flags.add("g", "FILE", files.log, "The log (md.log).");
    flags.add("e", "FILE", files.energies, "Energies (ener.edr).");
    flags.add("dhdl", "FILE", files.dhdl, "dH/dlambda and the energies of other lambda states (dhdl.xvg).");
    flags.add("x", "FILE", files.compressed, "Compressed positions (traj_comp.xtc).");
    flags.add("o", "FILE", files.trajectory, "Positions, velocities and forces (traj.trr).");
    flags.add("c", "FILE", files.structure, "The last structure, as .gro or .pdb (confout.gro).");
    for (const modules::FileKind& kind : modules::allFileKinds()) {
        const std::string flag(kind.flag);
        if (kind.suffix.empty()) flags.add(flag, "FILE", files.ofModules[flag], std::string(kind.help));
    }
    flags.addChoice("xvg", {"xmgrace", "xmgr", "none"}, options.plotFormat, "none leaves out the pull files' headers.");
    flags.add("confout", options.finalStructure, "Write no structure and no checkpoint at the last step.");
    flags.add("backup", options.backups, "Overwrite old outputs, which otherwise become #name.N#.");
    flags.add("tableb", "FILE", files.tables, "The tables of bonded terms, such as table_b0.xvg and table_a1.xvg.");
    flags.add("awh", "FILE", files.awh, "The first PMF and the target, for awh1-user-data (awhinit.xvg).");
    flags.add("plumed", "FILE", files.plumed, "Run the PLUMED of $PLUMED_KERNEL with this input (plumed.dat).");
    flags.add("field", "FILE", indirect.unusedFile, "");
}

void addRunFlags(Flags& flags, run::Options& options, IndirectFlags& indirect) {
    flags.section("Length and restarts");
    flags.add("nsteps", options.steps, "Take N steps from here. -1 is endless; -2, the default, follows the .tpr.");
    flags.add("maxh", options.mostHours, "Stop with a checkpoint after 99% of X hours.");
    flags.add("cpi", "FILE", options.files.checkpointIn, "Carry on from this checkpoint, if it exists (state.cpt).");
    flags.add("cpo", "FILE", options.files.checkpointOut, "The checkpoint to write (state.cpt).");
    flags.add("cpt", options.checkpointMinutes, "Minutes between checkpoints (15). -1 writes none.");
    flags.add("cpnum", options.numberCheckpoints, "Keep every checkpoint, as state_step<N>.cpt.");
    flags.add("append", indirect.append, "Write new files, numbered by part, instead of appending to the old ones.");
    flags.add("rerun", "FILE", options.files.rerun,
              "Compute the energies of each frame of a .xtc, .trr, .gro or .pdb.");

    flags.add("dryrun", options.dryRun,
              "Say whether the input is supported and what memory it needs. This writes nothing, and needs no GPU.");
    flags.section("Many simulations");
    flags.add("multidir", "DIR", options.directories, "Run one simulation in each directory. They share the GPUs.");
    flags.add("replex", options.exchange.interval, "Try to exchange neighbouring replicas every N steps.");
    flags.add("hrex", indirect.acrossPotentials, "Accepted with -replex, which always judges by the whole potentials.");
    flags.add("nex", options.exchange.randomPairs, "Try N random pairs each time, instead of neighbours.");
    flags.add("reseed", options.exchange.seed, "The seed of the exchanges. -1, the default, draws one.");
}

void addComputingFlags(Flags& flags, run::Options& options, IndirectFlags& indirect) {
    flags.section("Computing");
    addBackendFlags(flags, options.backend);
    addSplitFlags(flags, options.backend);
    flags.addChoice("nb", {"auto", "cpu", "gpu"}, indirect.nonbonded, "The same as -backend.");
    flags.addChoice(
        "pme", {"auto", "cpu", "gpu"}, indirect.otherTasks[0],
        "gpu demands a GPU, unless -backend or -nb names another back end. So it does in -bonded and -update.");
    flags.addChoice("bonded", {"auto", "cpu", "gpu"}, indirect.otherTasks[1], "See -pme.");
    flags.addChoice("update", {"auto", "cpu", "gpu"}, indirect.otherTasks[2], "See -pme.");
    flags.add("reprod", options.reproducible, "Give the same bits in every run on one device and binary.");
    flags.add("nstlist", options.searchInterval, "Search for pairs every N steps. By default wavemd chooses.");
    flags.add("tunepme", indirect.tunePme, "Keep the cut-off, grid and order of the .tpr, as wavemd always does.");
    flags.add("graphs", indirect.graphs,
              "Launch steps as graphs; -nographs does not. By default CUDA does, or wavemd bench -tune has chosen.");
    flags.add("singlestream", indirect.singleStream, "Put all kernels of a simulation on one stream, with no events.");

    flags.add("verify", indirect.verify,
              "Do not compare a GPU's forces with the CPU's before the first step, and run even if wavemd verify has "
              "found this GPU wrong.");
    flags.add("verifyevery", options.guardInterval,
              "Repeat that comparison every N steps, or frames of a rerun, and before each checkpoint.");

    flags.section("Watching");
    flags.add("v", options.verbose, "Show the step, the speed and the time left.");
    flags.add("stepout", options.progressInterval, "Steps between two lines of -v. By default there is one a second.");
    flags.add("resethway", options.resetHalfway, "Time only the second half of the steps, or of -maxh.");
    flags.add("resetstep", options.resetStep, "Time only what follows the first N steps.");
    flags.add("kerneltimes", options.kernelTimes, "Put each kernel's time in the log. This slows the run.");
    flags.add("pforce", options.forceToPrint, "Print every force of at least X kJ/mol/nm. This slows the run.");
}

void addForeignFlags(Flags& flags) {
    flags.ignore({"ntmpi", "ntomp_pme", "pin", "pinoffset", "pinstride", "gputasks", "nbfe", "pmefft", "ddorder", "dlb",
                  "dds", "rdd", "rcon", "ddcsx", "ddcsy", "ddcsz", "ddcheck", "ddbondcomm", "nice"});
    flags.refuse({"ei", "eo"}, "wavemd has no essential dynamics");
    flags.refuse({"membed", "mp", "mn"}, "wavemd has no membrane embedding");
    flags.refuse({"table", "tablep"}, "wavemd has no tabulated nonbonded potentials");
    flags.refuse({"tpi", "tpid"}, "wavemd has no test-particle insertion");
    flags.refuse({"mtx"}, "wavemd has no normal modes");
    flags.refuse({"ro", "ra", "rs", "rt"}, "wavemd has no enforced rotation");
    flags.refuse({"swap"}, "wavemd has no ion swapping");
    flags.refuse({"if", "imdport", "imdwait", "imdterm", "imdpull"}, "wavemd has no interactive dynamics");
    flags.refuse({"rerunvsite"}, "a rerun takes virtual sites as the trajectory has them");
}

void resolveIndirectFlags(const Flags& flags, const IndirectFlags& indirect, int ranks, run::Options& options) {
    if (flags.given("append")) options.appending = indirect.append ? run::Appending::required : run::Appending::never;
    if (flags.given("verify") || options.guardInterval > 0) options.guard = indirect.verify;
    if (flags.given("graphs")) options.graphs = indirect.graphs;
    if (flags.given("singlestream")) options.singleStream = indirect.singleStream;
    if (indirect.acrossPotentials && options.exchange.interval <= 0) throw Error("-hrex needs -replex.");
    for (std::string& directory : options.directories) {
        // PLUMED's calls change the working directory, while other threads write.
        if (options.files.plumed) directory = std::filesystem::absolute(directory);
    }
    run::BackendOptions& backend = options.backend;
    if (indirect.nonbonded != "auto") {
        if (backend.name == "auto") backend.name = indirect.nonbonded;
        if ((indirect.nonbonded == "gpu") != (backend.name == "gpu")) {
            throw Error(fmt::format("-nb {} contradicts -backend {}.", indirect.nonbonded, backend.name));
        }
    }
    options.quiet = flags.quiet();
    if (backend.name == "auto" && std::ranges::count(indirect.otherTasks, "gpu") > 0) backend.name = "gpu";
    std::vector<std::string> ignored = flags.ignored();
    for (const char* flag : {"npme", "dd"}) {
        if (ranks == 1 && flags.given(flag)) ignored.push_back(fmt::format("-{}", flag));
    }
    std::size_t task = 0;
    for (const char* flag : {"-pme", "-bonded", "-update"}) {
        if (indirect.otherTasks.at(task++) == (backend.name == "gpu" || backend.name == "auto" ? "cpu" : "gpu"))
            ignored.emplace_back(flag);
    }
    if (!ignored.empty()) {
        options.notes.push_back(
            fmt::format("Ignoring {}: each rank does all of its work on one device, which one thread feeds.",
                        fmt::join(ignored, ", ")));
    }
}

void checkMdrunOptions(const run::Options& options) {
    std::vector<const char*> mistakes;
    const auto require = [&mistakes](bool holds, const char* message) {
        if (!holds) mistakes.push_back(message);
    };
    const run::ExchangeOptions& exchange = options.exchange;
    require(options.steps >= run::Options::stepsOfInput, "-nsteps must be a count, -1 (endless) or -2 (as the .tpr).");
    require(options.guardInterval >= 0, "-verifyevery cannot be negative.");
    require(options.guardInterval == 0 || options.guard.value_or(true), "-verifyevery contradicts -noverify.");
    require(options.searchInterval >= 0, "-nstlist cannot be negative.");
    require(options.progressInterval >= 0, "-stepout cannot be negative.");
    require(exchange.interval >= 0 && exchange.randomPairs >= 0, "-replex and -nex cannot be negative.");
    require(exchange.randomPairs == 0 || exchange.interval != 0, "-nex needs -replex.");
    require(exchange.interval <= 0 || options.directories.size() > 1, "-replex needs -multidir with several replicas.");
    require(exchange.interval <= 0 || !options.files.rerun, "-replex cannot be combined with -rerun.");
    if (!mistakes.empty()) throw Error(fmt::format("{}", fmt::join(mistakes, "\n")));
}

}  // namespace

Flags mdrunFlags() {
    return {"mdrun",
            "Runs the dynamics or the minimisation that a GROMACS .tpr describes, and writes the files that gmx "
            "mdrun would. One line serves every job of a chain: wavemd mdrun -deffnm md -cpi -maxh 24"};
}

std::optional<run::Options> parseMdrunOptions(Flags::Words words, int ranks, Flags flags) {
    run::Options options;
    IndirectFlags indirect;
    addFileFlags(flags, options, indirect);
    addRunFlags(flags, options, indirect);
    addComputingFlags(flags, options, indirect);
    addForeignFlags(flags);
    if (!flags.parse(words)) return std::nullopt;
    resolveIndirectFlags(flags, indirect, ranks, options);
    checkMdrunOptions(options);
    return options;
}

}  // namespace wavemd::cli
