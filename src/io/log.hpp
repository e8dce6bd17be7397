#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "md/model/settings.hpp"

// The passages of the log that other programs parse. Their words and columns are those of GROMACS's log.
namespace wavemd::io {

class EnergyRecord;
struct Parameter;

/// The local time, such as "Fri Mar  6 14:03:11 2026".
std::string dateText();

std::string parametersText(std::span<const Parameter> parameters);
std::string startedText();
std::string finishedText();
std::string fatalErrorText(const std::string& message);

std::string stepText(std::int64_t step, double time);
std::string energiesText(const EnergyRecord& record);
std::string averagesText(const EnergyRecord& record);

/// The conserved energy at a time in ps.
struct DriftPoint {
    double time = 0;
    double energy = 0;
};
std::string driftText(int part, const DriftPoint& first, const DriftPoint& last, int atoms);

struct Timing {
    double coreSeconds = 0;
    double wallSeconds = 0;
    std::int64_t steps = 0;
    double timeStep = 0;  // ps
    int atoms = 0;

    double nanosecondsPerDay() const;
};
std::string performanceText(const Timing& timing);

enum class DescentEnd : std::uint8_t { converged, stepTooSmall, outOfSteps };

struct DescentSummary {
    md::Integrator minimiser{};
    DescentEnd end{};
    double forceTolerance = 0;
    std::int64_t steps = 0;
    double potential = 0;
    double largestForce = 0;
    int atomOfLargestForce = 0;  // from 0
    double forceNorm = 0;
    std::int64_t evaluations = 0;
};
std::string descentOpeningText(md::Integrator minimiser, double forceTolerance, std::int64_t steps);
std::string descentSummaryText(const DescentSummary& summary);

}  // namespace wavemd::io
