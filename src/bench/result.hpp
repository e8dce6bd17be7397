#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What wavemd bench finds, and its JSON file.
namespace wavemd::bench {

/// How the timed run measured up. Each figure is to be held against its limit.
struct BenchPhysics {
    std::string judge;            // the back end that computed the forces again; empty if none has room
    double forceError = 0;        // RMS, relative to the RMS force
    double worstAtomError = 0;    // relative to the RMS force plus the atom's own
    std::optional<double> drift;  // the conserved energy's change in kJ/mol per atom, if there is such an energy
    double driftLimit = 0;
    double picoseconds = 0;
};

struct BenchKernel {
    std::string name;
    double callsPerStep = 0;
    double microsecondsPerStep = 0;
};

/// What a GPU's sensors say under load. 0: not known.
struct BenchReadings {
    double clockMHz = 0, celsius = 0, watts = 0;
};

struct BenchSystemResult {
    std::string name;
    std::int64_t atoms = 0;
    std::string failure;  // why it has no figure
    double timeStep = 0;  // ps
    std::int64_t stepsPerRepeat = 0;
    std::vector<double> rates;  // ns/day of each repeat; none after a failure
    BenchPhysics physics;
    std::vector<BenchKernel> kernels;
    BenchReadings readings;
    std::optional<double> sagPercent;  // of a soak: by how much its last third was slower than its first
    std::vector<std::string> devices;  // of a cluster, whose `rates` are then the medians of these

    double medianRate() const;
    double lowestRate() const;
    double highestRate() const;
    double microsecondsPerStep() const;
    double nanosecondsPerKilowattHour() const { return medianRate() / (24 * readings.watts / 1000); }
};

struct BenchMachine {
    std::string host, backend, device, architecture, driver, build;
    int multiprocessors = 0;
    int clockMHz = 0, memoryClockMHz = 0;  // 0: not known
    std::string busId;
    int ranks = 1;  // that share each system
};

struct BenchResult {
    std::string label;  // the file's name, in a comparison
    std::string date;
    BenchMachine machine;
    std::vector<BenchSystemResult> systems;
    std::vector<std::string> flagged;  // of a cluster: the devices that were not right, and why

    const BenchSystemResult* find(const std::string& name) const;
};

std::string benchJson(const BenchResult& result);
/// A cluster's file gives one result for each kind of device. Throws an Error that names the file and what is wrong.
std::vector<BenchResult> parseBenchResults(const std::string& text, const std::string& file);

}  // namespace wavemd::bench
