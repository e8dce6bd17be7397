#include "io/energy_record.hpp"

namespace wavemd::io {

EnergyRecord::EnergyRecord(std::vector<EnergyColumn> columns, std::int64_t firstStep, EnergyHistory history)
    : columns_(std::move(columns)), values_(columns_.size()), history_(std::move(history)), nextStep_(firstStep) {
    const std::size_t terms = columns_.size();
    if (history_.samples == 0 || history_.sums.size() != terms || history_.squaredDeviations.size() != terms) {
        history_.samples = 0;
        history_.sums.assign(terms, 0);
        history_.squaredDeviations.assign(terms, 0);
    }
    if (history_.totalSums.size() != terms) {
        history_.totalSamples = 0;
        history_.totalSums.assign(terms, 0);
    }
}

std::vector<EnergyName> EnergyRecord::names() const {
    std::vector<EnergyName> names;
    names.reserve(columns_.size());
    for (const EnergyColumn& column : columns_) names.push_back(column.label);
    return names;
}

std::vector<double> EnergyRecord::averages() const {
    std::vector<double> averages = history_.totalSums;
    for (double& average : averages) average /= static_cast<double>(history_.totalSamples);
    return averages;
}

void EnergyRecord::countThrough(std::int64_t step) {
    history_.steps += step + 1 - nextStep_;
    history_.totalSteps += step + 1 - nextStep_;
    nextStep_ = step + 1;
}

void EnergyRecord::add(const md::EnergySample& sample, bool summed) {
    const auto count = static_cast<double>(history_.samples);
    for (std::size_t term = 0; term < columns_.size(); ++term) {
        const double value = values_[term] = columns_[term].read(sample);
        if (!summed || !columns_[term].averaged) continue;
        // Welford: sample n + 1 adds n / (n + 1) times its squared distance from the mean of the n before.
        const double distance = count > 0 ? value - history_.sums[term] / count : 0;
        history_.squaredDeviations[term] += distance * distance * count / (count + 1);
        history_.sums[term] += value;
        history_.totalSums[term] += value;
    }
    if (!summed) return;
    ++history_.samples;
    ++history_.totalSamples;
}

EnergyFrame EnergyRecord::takeFrame(std::int64_t step, double time, double timeStep) {
    EnergyFrame frame{step, time, timeStep, history_.steps, static_cast<int>(history_.samples), {}};
    for (std::size_t term = 0; term < columns_.size(); ++term) {
        frame.terms.push_back({values_[term], history_.sums[term], history_.squaredDeviations[term]});
        history_.sums[term] = history_.squaredDeviations[term] = 0;
    }
    history_.steps = history_.samples = 0;
    return frame;
}

}  // namespace wavemd::io
