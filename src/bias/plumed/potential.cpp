#include "bias/plumed/potential.hpp"

#include <filesystem>

#include "md/model/perturbation.hpp"
#include "md/model/units.hpp"

namespace wavemd::plumed {

Potential::Potential(const md::System& system, Options options)
    : system_(system),
      options_(std::move(options)),
      masses_(system.topology.masses.begin(), system.topology.masses.end()) {
    const std::vector<float> charges = md::chargesAt(system.topology, {});
    charges_.assign(charges.begin(), charges.end());
}

void Potential::open() {
    const md::Settings& settings = system_.settings;
    const Instance& plumed = instance_.emplace(options_.directory);
    const auto set = [&](const char* key, auto value) { plumed.command(key, &value); };
    set("setRealPrecision", static_cast<int>(sizeof(double)));
    for (const char* key : {"setMDEnergyUnits", "setMDLengthUnits", "setMDTimeUnits"}) set(key, 1.);
    if (settings.thermostat.ensemble == md::EnsembleTemperature::constant)
        set("setKbT", md::boltzmann * settings.thermostat.ensembleTemperature);
    if (options_.restarts) set("setRestart", 1);
    set("setNatoms", system_.topology.atomCount());
    set("setTimestep", settings.timeStep);
    plumed.command("setMDEngine", "gromacs");
    plumed.command("setPlumedDat", options_.script.c_str());
    plumed.command("setLogFile", (std::filesystem::path(options_.directory) / "PLUMED.OUT").c_str());
    plumed.commandInDirectory("init");
    plumed.command("setStopFlag", &stops_);
}

/// An exchange is judged as of the step before it, and a minimiser counts its trials.
Potential::Needs Potential::prepare(std::int64_t step, bool records, bool saves) {
    const bool minimises = system_.settings.minimises() && !recordsAll_;
    records_ = records || recordsAll_ || minimises;
    if (records_) step_ = minimises ? step_ + 1 : step;
    const Instance& plumed = instance_.value();
    const int flushes = saves ? 1 : 0;
    plumed.command("setStepLong", &step_);
    plumed.command("doCheckPoint", &flushes);
    plumed.command("prepareDependencies");
    int needsEnergy = 0;
    int count = 0;
    const int* atoms = nullptr;
    plumed.command("isEnergyNeeded", &needsEnergy);
    plumed.command("createFullList", &count);
    plumed.command("getFullList", static_cast<const void*>(&atoms));
    Needs needs{{atoms, atoms + count}, needsEnergy_ = needsEnergy != 0};
    plumed.command("clearFullList");
    return needs;
}

/// PLUMED's virial is twice wavemd's.
double Potential::calculate(Frame& frame) {
    const Instance& plumed = instance_.value();
    Tensor virial = frame.virial * 2;
    plumed.command("setPositions", frame.x.data());
    plumed.command("setMasses", masses_.data());
    plumed.command("setCharges", charges_.data());
    plumed.command("setBox", &frame.box);
    plumed.command("setForces", frame.forces.data());
    plumed.command("setVirial", &virial);
    if (needsEnergy_) plumed.command("setEnergy", &frame.energy);
    plumed.command("shareData");
    plumed.commandInDirectory(records_ ? "performCalc" : "performCalcNoUpdate");
    double bias = 0;
    plumed.command("getBias", &bias);
    frame.virial = virial * 0.5;
    return bias;
}

}  // namespace wavemd::plumed
