#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What wavemd bench finds, and its JSON file.
namespace wavemd::bench {

/// How the timed run measured up. Each figure is to be held against its limit.
struct BenchPhysics {
    std::string judge;            // the back end that computed the forces again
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

struct BenchSystemResult {
    std::string name;
    std::int64_t atoms = 0;
    std::string failure;  // why it has no figure
    double timeStep = 0;  // ps
    std::int64_t stepsPerRepeat = 0;
    std::vector<double> rates;  // ns/day of each repeat; none after a failure
    BenchPhysics physics;
    std::vector<BenchKernel> kernels;

    double medianRate() const;
    double lowestRate() const;
    double highestRate() const;
    double microsecondsPerStep() const;
};

struct BenchMachine {
    std::string host, backend, device, architecture, driver, build;
    int multiprocessors = 0;
    int clockMHz = 0, memoryClockMHz = 0;  // 0: not known
};

struct BenchResult {
    std::string label;  // the file's name, in a comparison
    std::string date;
    BenchMachine machine;
    std::vector<BenchSystemResult> systems;

    const BenchSystemResult* find(const std::string& name) const;
};

std::string benchJson(const BenchResult& result);
/// Throws an Error that names the file and what is wrong with it.
BenchResult parseBenchJson(const std::string& text, const std::string& file);

}  // namespace wavemd::bench
