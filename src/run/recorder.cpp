#include "run/recorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "base/build_info.hpp"
#include "base/error.hpp"
#include "io/file_name.hpp"
#include "io/gro.hpp"
#include "io/lambda_log.hpp"
#include "io/pdb.hpp"
#include "io/safe_files.hpp"
#include "io/trr.hpp"
#include "io/xtc.hpp"
#include "md/model/conservation.hpp"
#include "md/model/whole_molecules.hpp"

namespace wavemd::run {
namespace {

io::EnergyRecord makeEnergyRecord(const Job& job, const modules::ModuleList& modules) {
    io::EnergyFileKind kind{job.isRerun(), modules.energyTerms(), md::hasConservedEnergy(job.settings())};
    for (const auto& each : modules) std::ranges::move(each->observables(), std::back_inserter(kind.observables));
    std::vector<io::EnergyColumn> columns = io::energyColumns(job.input.system, kind);
    if (!job.restart) return {std::move(columns), job.isRerun() ? 0 : job.firstStep};
    const io::EnergyHistory& history = job.restart->energies;
    if (job.appending && history.totalSamples > 0 && history.totalSums.size() != columns.size()) {
        throw Error(fmt::format("Cannot append to {}: it has {} energy terms, and this run has {}. Use -noappend.",
                                job.files.pathOf(Output::energies), history.totalSums.size(), columns.size()));
    }
    return {std::move(columns), job.firstStep, job.appending ? history : io::EnergyHistory{}};
}

/// Only the atoms of compressed-x-grps.
std::string encodeCompressed(const Job& job, io::FrameView frame) {
    const md::AtomGroups& groups = job.topology().compressedOutputGroups;
    std::vector<Float3> selected;
    if (!groups.numbers.empty()) {
        for (std::size_t atom = 0; atom < frame.x.size(); ++atom) {
            if (groups.numbers[atom] == 0) selected.push_back(frame.x[atom]);
        }
        frame.x = selected;
    }
    return io::encodeXtc(frame, job.settings().output.compressedPrecision);
}

std::string largeForcesText(const md::StepReport& report, double threshold) {
    std::string text;
    for (std::size_t atom = 0; atom < report.f.size(); ++atom) {
        const float force = norm(report.f[atom]);
        if (force < threshold) continue;
        const Float3& x = report.x[atom];
        text += fmt::format("step {} atom {:6}  x {:8.3f} {:8.3f} {:8.3f}  force {:12.5e}\n", report.step, atom + 1,
                            x.x, x.y, x.z, force);
    }
    return text;
}

std::string annealingText(const Job& job, const md::EnergySample& sample) {
    std::string text;
    for (std::size_t group = 0; group < sample.groups.size(); ++group) {
        if (job.settings().thermostat.groups[group].annealing == md::Annealing::none) continue;
        text += fmt::format("Current ref_t for group {}: {:8.1f}\n", job.topology().temperatureGroups.names[group],
                            sample.groups[group].referenceTemperature);
    }
    return text;
}

}  // namespace

md::StepRequest requestFor(const Due& due, const Job& job, const Options& options) {
    const bool printForces = options.forceToPrint >= 0;
    const bool dipole = due.energies() && io::hasDipoleColumns(job.settings());
    return {.energies = due.energies(),
            .positions = due.positions || due.compressed || due.structure || printForces || dipole,
            .velocities = due.velocities || due.structure,
            .forces = due.forces || printForces,
            .state = due.checkpoint};
}

Recorder::Recorder(const Job& job, const Options& options, OutputSet& outputs, const modules::ModuleList& modules,
                   LogSink tell)
    : job_(job),
      options_(options),
      outputs_(outputs),
      modules_(modules),
      tell_(std::move(tell)),
      samplesAllEnergies_(job.settings().integrator == md::Integrator::velocityVerlet && !job.isRerun() &&
                          !md::hasWholeStepForm(job.input.system, !options.directories.empty())),
      energies_(makeEnergyRecord(job, modules)),
      dhdl_(job.settings(), energies_.history().dhdl),
      checkpoints_(job.files, job.input, options.numberCheckpoints,
                   job.restart ? job.restart->companionRecords : std::vector<io::CompanionRecord>{}) {
    // A name that cannot be written should not come to light after the last step.
    if (options.finalStructure && !job.isRerun())
        io::checkCanCreate(job.files.pathOf(job.files.structure), options.backups);
    io::checkCanCreate(job.files.pathOf(job.files.checkpointOut), false);
    openFiles();
}

void Recorder::openFiles() {
    const md::OutputSettings& output = job_.settings().output;
    ForEachOutput<bool> wanted;
    wanted[Output::log] = wanted[Output::energies] = true;
    wanted[Output::trajectory] =
        job_.isMinimisation() || output.positionInterval > 0 || output.velocityInterval > 0 || output.forceInterval > 0;
    wanted[Output::compressed] = !job_.isMinimisation() && !job_.isRerun() && output.compressedInterval > 0;
    wanted[Output::dhdl] = io::writesDhdlFile(job_.settings());
    std::vector<modules::FileText> headers;
    for (const auto& each : modules_) {
        if (!job_.isMinimisation()) std::ranges::move(each->headers(options_.plotFormat), std::back_inserter(headers));
    }
    for (const modules::FileText& header : headers) wanted[moduleOutput(header.stem)] = true;
    outputs_.open(wanted);

    if (outputs_.isNew(Output::energies)) outputs_.write(Output::energies, io::encodeEdrHeader(energies_.names()));
    const auto startGraph = [&](Output graph, const std::string& header) {
        if (options_.plotFormat == "none" || !outputs_.isNew(graph)) return;
        outputs_.write(graph, fmt::format("# Written by {} on {}\n# Command line:\n#   {}\n{}", versionText(),
                                          io::dateText(), options_.commandLine, header));
    };
    if (wanted[Output::dhdl]) startGraph(Output::dhdl, dhdl_.header(io::plotterNamed(options_.plotFormat)));
    for (const auto& [stem, header] : headers) startGraph(moduleOutput(stem), header);
}

void Recorder::record(StepRecord& step) {
    std::optional<md::EnergySample>& sample = step.report.energies;
    if (options_.forceToPrint >= 0) tell_(largeForcesText(step.report, options_.forceToPrint));
    if (sample && !std::isfinite(sample->potential + sample->kinetic)) {
        throw Error(
            fmt::format("At step {}, the energy is not finite. Atoms may overlap: minimise and equilibrate the "
                        "system, or shorten dt. -pforce lists large forces.",
                        step.report.step));
    }
    record(step.earlierRecords);
    if (step.due.checkpoint) writeCheckpoint(step);
    writeFrames(step);
    if (!sample || !step.due.energies()) return;
    if (io::hasDipoleColumns(job_.settings())) {
        sample->dipole = md::dipoleOfWholeMolecules(job_.topology(), step.report.box, job_.settings().periodicAxes,
                                                    step.report.x, sample->alchemy.lambdas);
    }
    writeEnergies(step, *sample);
}

void Recorder::writeCheckpoint(StepRecord& step) {
    log(fmt::format("Writing checkpoint, step {} at {}\n\n", step.report.step, io::dateText()));
    energies_.countThrough(step.report.step - 1);
    Restart restart;
    restart.state = std::move(step.report.state).value();
    restart.modules = modules_.save(restart.state);
    restart.energies = energies_.history();
    restart.energies.dhdl = dhdl_.pending();
    restart.part = job_.part;
    outputs_.syncAndMark(restart);
    checkpoints_.write(restart);
}

void Recorder::writeFrames(const StepRecord& step) {
    const Due& due = step.due;
    const md::StepReport& report = step.report;
    io::FrameView frame{
        .step = report.step, .time = step.time, .box = report.box, .x = report.x, .lambda = report.lambda};
    if (due.compressed) outputs_.write(Output::compressed, encodeCompressed(job_, frame));
    if (!due.positions) frame.x = {};
    if (due.velocities) frame.v = report.v;
    if (due.forces) frame.f = report.f;
    if (due.positions || due.velocities || due.forces) outputs_.write(Output::trajectory, io::encodeTrr(frame));
}

void Recorder::writeEnergies(const StepRecord& step, const md::EnergySample& sample) {
    const md::Settings& settings = job_.settings();
    const bool consecutive = job_.isRerun() || job_.isMinimisation();
    energies_.countThrough(consecutive ? framesRecorded_++ : step.report.step);
    energies_.add(sample, step.due.sample || samplesAllEnergies_);
    lastConserved_ = {step.time, md::conservedOrTotalEnergy(settings, sample)};
    if (!firstConserved_) firstConserved_ = lastConserved_;
    if (step.due.dhdl) {
        dhdl_.add(step.time, sample);
        if (outputs_.isOpen(Output::dhdl)) outputs_.write(Output::dhdl, dhdl_.line(step.time, sample));
    }
    if (step.due.log) {
        const md::AlchemySettings& alchemy = settings.alchemy;
        log(io::stepText(step.report.step, step.time) + annealingText(job_, sample) +
            (step.report.walk ? io::walkText(alchemy, *step.report.walk, sample.alchemy.state, step.report.step) : "") +
            io::energiesText(energies_) +
            (alchemy.rate != 0 || alchemy.steered ? io::lambdasText(sample.alchemy.lambdas, false) : ""));
    }
    io::EnergyFrame frame{step.report.step, step.time, job_.isMinimisation() ? 0 : settings.timeStep,
                          energies_.history().steps};
    if (step.due.energyFrame) frame = energies_.takeFrame(frame.step, frame.time, frame.timeStep);
    const auto append = [&](const std::vector<io::FrameBlock>& blocks) {
        std::ranges::copy(blocks, std::back_inserter(frame.blocks));
    };
    for (const auto& each : modules_) {
        if (step.due.blocks) append(each->blocks(*step.due.blocks, sample));
    }
    if (step.due.energyFrame) append(dhdl_.takeBlocks());
    append(step.blocks);
    if (step.due.energyFrame || !frame.blocks.empty()) outputs_.write(Output::energies, io::encodeEdrFrame(frame));
}

void Recorder::record(const modules::Records& records) {
    for (const auto& texts : records) {
        for (const auto& [stem, text] : texts()) outputs_.write(moduleOutput(stem), text);
    }
}

void Recorder::writeStructure(md::StepReport report, double time) {
    // Under deform, an atom's velocity belongs to its image.
    if (!job_.settings().drive.deforms())
        md::makeMoleculesWhole(job_.topology(), report.box, job_.settings().periodicAxes, report.x);
    const io::FrameView frame{.step = report.step, .time = time, .box = report.box, .x = report.x, .v = report.v};
    const std::string path = job_.files.pathOf(job_.files.structure);
    const std::string text = (io::extensionOf(path) == ".pdb" ? io::encodePdb : io::encodeGro)(job_.topology(), frame);
    outputs_.sync();
    io::storeResult(path, text, options_.backups, tell_);
}

std::string Recorder::statisticsText() const {
    const bool conserving =
        !job_.isRerun() && job_.settings().integrator != md::Integrator::stochastic && options_.exchange.interval == 0;
    if (!conserving || !firstConserved_) return io::averagesText(energies_);
    return io::driftText(job_.part, *firstConserved_, lastConserved_, job_.topology().atomCount()) +
           io::averagesText(energies_);
}

}  // namespace wavemd::run
