#pragma once

#include <cstdint>
#include <vector>

#include "io/cpt.hpp"
#include "io/energy_columns.hpp"

namespace wavemd::io {

/// The latest value of each term, and the sums behind the averages of the energy file and the log.
class EnergyRecord {
public:
    /// `history` covers the steps before `firstStep`. Sums for another number of terms start again from zero.
    EnergyRecord(std::vector<EnergyColumn> columns, std::int64_t firstStep, EnergyHistory history = {});

    const std::vector<EnergyColumn>& columns() const { return columns_; }
    std::vector<EnergyName> names() const;
    const std::vector<double>& values() const { return values_; }
    std::vector<double> averages() const;

    /// Counts all steps up to and including `step`.
    void countThrough(std::int64_t step);
    /// Takes the values of `sample`. They enter the sums if it is `summed`.
    void add(const md::EnergySample& sample, bool summed);
    /// The latest values with the sums since the last frame, which start again.
    EnergyFrame takeFrame(std::int64_t step, double time, double timeStep);
    const EnergyHistory& history() const { return history_; }

private:
    std::vector<EnergyColumn> columns_;
    std::vector<double> values_;
    EnergyHistory history_;
    std::int64_t nextStep_;
};

}  // namespace wavemd::io
