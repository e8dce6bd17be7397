#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/dhdl.hpp"
#include "io/energy_record.hpp"
#include "io/log.hpp"
#include "md/step/simulation.hpp"
#include "modules/module_list.hpp"
#include "run/output_set.hpp"
#include "run/schedule.hpp"

namespace wavemd::run {

/// One step on its way to the files.
struct StepRecord {
    Due due;
    md::StepReport report;
    double time = 0;
    modules::Records earlierRecords;     // those not yet written, which a checkpoint has to cover
    std::vector<io::FrameBlock> blocks;  // the modules' part of its energy frame
};

/// What the recorder needs of a step.
md::StepRequest requestFor(const Due& due, const Job& job, const Options& options);

/// Turns what a simulation reports into the contents of its files. One thread at a time may use it.
class Recorder {
public:
    /// Opens the files and writes their headers. The references must outlive the recorder.
    Recorder(const Job& job, const Options& options, OutputSet& outputs, const modules::ModuleList& modules,
             LogSink tell);

    void log(const std::string& text) { outputs_.write(Output::log, text); }
    void record(StepRecord& step);
    void record(const modules::Records& records);
    /// The final structure, which scripts take as the proof that all else is written.
    void writeStructure(md::StepReport report, double time);

    /// The drift of the conserved energy, where there is one, and the averages.
    std::string statisticsText() const;

private:
    void openFiles();
    void writeCheckpoint(StepRecord& step);
    void writeFrames(const StepRecord& step);
    void writeEnergies(const StepRecord& step, const md::EnergySample& sample);

    const Job& job_;
    const Options& options_;
    OutputSet& outputs_;
    const modules::ModuleList& modules_;
    LogSink tell_;
    bool samplesAllEnergies_;  // GROMACS's modular md-vv also counts the steps of the log and the last one
    io::EnergyRecord energies_;
    io::DhdlRecord dhdl_;
    CheckpointWriter checkpoints_;
    std::int64_t framesRecorded_ = 0;
    std::optional<io::DriftPoint> firstConserved_;
    io::DriftPoint lastConserved_;
};

}  // namespace wavemd::run
