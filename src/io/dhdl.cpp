#include "io/dhdl.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "md/model/units.hpp"

namespace wavemd::io {
namespace {

using md::EnergySample;
using md::Lambda;

constexpr int overviewKind = 4, histogramKind = 5, samplesKind = 6;

/// "a", or "(a, b)" for several.
template <class Values>
std::string vectorText(const Values& values, const char* format) {
    const std::string text = fmt::format(fmt::runtime(format), fmt::join(values, ", "));
    return values.size() > 1 ? '(' + text + ')' : text;
}

struct Histogram {
    std::int64_t firstBin;
    std::vector<int> counts;  // the last bin also takes all beyond it
};

/// Of the samples times `sign`. It ends one bin after the last that is used, if there is room.
Histogram histogramOf(const std::vector<float>& samples, double sign, const md::DhdlSettings& settings) {
    constexpr double farthest = 0x1p62;
    const auto binOf = [&](double sample) { return std::floor(sign * sample / settings.histogramSpacing); };
    const double first = std::clamp(binOf(std::ranges::min(samples, {}, binOf)), -farthest, farthest);
    Histogram histogram{static_cast<std::int64_t>(first)};
    for (const float sample : samples) {
        const auto bin =
            static_cast<std::size_t>(std::fmax(std::fmin(binOf(sample) - first, settings.histogramSize - 1), 0));
        histogram.counts.resize(
            std::max(histogram.counts.size(), std::min<std::size_t>(bin + 2, settings.histogramSize)));
        ++histogram.counts[bin];
    }
    return histogram;
}

}  // namespace

double writtenSlope(const md::AlchemySettings& settings, const md::AlchemySample& sample, Lambda which) {
    double slope = sample.slope(which);
    for (const Lambda other : md::allLambdas) {
        if (which == Lambda::fep && !settings.separate[other]) slope += sample.slope(other);
    }
    return slope;
}

bool writesDhdlFile(const md::Settings& settings) {
    return settings.output.dhdlInterval > 0 && settings.alchemy.dhdl.separateFile;
}

bool writesDhdlBlocks(const md::Settings& settings) {
    return !settings.alchemy.dhdl.separateFile && !settings.minimises();
}

DhdlRecord::DhdlRecord(const md::Settings& settings, DhdlSamples pending)
    : settings_(settings), alchemy_(settings.alchemy), pending_(std::move(pending)) {
    const md::DhdlSettings& dhdl = alchemy_.dhdl;
    const bool byState = alchemy_.lambda < 0;
    std::ranges::copy_if(md::allLambdas, std::back_inserter(components_),
                         [&](Lambda which) { return alchemy_.separate[which]; });
    if (alchemy_.walk.move != md::WalkMove::none || alchemy_.steered)
        series_.push_back({Kind::state, [](const EnergySample& sample) { return sample.alchemy.state; }});
    if (dhdl.energy != md::PrintedEnergy::none && (byState || dhdl.separateFile)) {
        const double share = dhdl.energy == md::PrintedEnergy::potential && dhdl.separateFile ? 0 : 1;
        series_.push_back(
            {Kind::energy, [=](const EnergySample& sample) { return sample.potential + share * sample.kinetic; }});
    }
    for (int k = 0; k < std::ssize(components_) && dhdl.derivatives; ++k) {
        const auto read = [&alchemy = alchemy_, which = components_[k]](const EnergySample& sample) {
            return writtenSlope(alchemy, sample.alchemy, which);
        };
        series_.push_back({Kind::derivative, read, k});
    }
    for (int state = 0; state < std::ssize(alchemy_.states); ++state) {
        if (byState && !alchemy_.walks() && dhdl.neighbours >= 0 && std::abs(state - alchemy_.state) > dhdl.neighbours)
            continue;
        const auto read = [&alchemy = alchemy_, state](const EnergySample& sample) {
            const std::vector<double>& temperatures = alchemy.temperatures;
            const double heating = temperatures.empty() ? 1 : temperatures[state] / temperatures[sample.alchemy.state];
            return sample.alchemy.differenceTo(state, alchemy.states) + (heating - 1) * sample.kinetic;
        };
        series_.push_back({Kind::difference, read, state});
    }
    if (byState && settings.barostat.kind != md::Barostat::none) {
        const Tensor& reference = settings.barostat.pressure;
        const double pressure = hasShear(reference) ? 0 : trace(reference) / 3 / md::barPerEnergyDensity;
        series_.push_back({Kind::work, [=](const EnergySample& sample) { return pressure * determinant(sample.box); }});
    }
    const std::size_t count = writesDhdlBlocks(settings) ? series_.size() : 0;
    if (pending_.series.size() != count) pending_ = {std::vector<std::vector<float>>(count)};
}

std::vector<double> DhdlRecord::writtenLambdas(const md::Lambdas& lambdas) const {
    std::vector<double> values(components_.size());
    std::ranges::transform(components_, values.begin(), [&](Lambda which) { return lambdas[which]; });
    return values;
}

std::string DhdlRecord::legendOf(const Series& series, const std::string& lambda, const std::string& delta) const {
    const bool single = alchemy_.lambda >= 0 && components_.size() == 1;
    switch (series.kind) {
        case Kind::state: return "Thermodynamic state";
        case Kind::energy:
            return alchemy_.dhdl.energy == md::PrintedEnergy::potential ? "Potential Energy (kJ/mol)"
                                                                        : "Total Energy (kJ/mol)";
        case Kind::work: return "pV (kJ/mol)";
        case Kind::derivative: {
            const Lambda which = components_[series.subject];
            if (single) return fmt::format("dH/d{0} {0} {1:.4f}", lambda, alchemy_.lambda);
            const double start = alchemy_.lambda >= 0 ? alchemy_.lambda : alchemy_.states[alchemy_.state][which];
            return fmt::format("dH/d{} {} = {:.4f}", lambda, lambdaName(which), start);
        }
        default:
            return fmt::format("{}H {} {}{}{}", delta, lambda, single ? "" : "to ",
                               vectorText(writtenLambdas(alchemy_.states[series.subject]), "{:.4f}"),
                               alchemy_.temperatures.empty()
                                   ? ""
                                   : fmt::format("T = {:g} (K)", alchemy_.temperatures[series.subject]));
    }
}

std::string DhdlRecord::header(Plotter plotter) const {
    const auto greek = [&](char letter) {
        return fmt::format(fmt::runtime(plotter == Plotter::xmgr ? R"(\8{}\4)" : R"(\x{}\f{{}})"), letter);
    };
    const std::string lambda = greek('l');
    const md::TemperatureCouplingSettings& thermostat = settings_.thermostat;
    std::string subtitle;
    if (alchemy_.temperatures.empty() && thermostat.ensemble == md::EnsembleTemperature::constant)
        subtitle = fmt::format("T = {:g} (K) ", thermostat.ensembleTemperature);
    const bool namesItsState = alchemy_.kind < md::FreeEnergy::slowGrowth && !alchemy_.steered;
    if (namesItsState && alchemy_.lambda >= 0 && components_.size() == 1) {
        subtitle += fmt::format("{} = {:.4f}", lambda, alchemy_.lambda);
    } else if (namesItsState) {
        std::vector<const char*> names(components_.size());
        std::ranges::transform(components_, names.begin(), lambdaName);
        subtitle += fmt::format("{} state {}: {} = {}", lambda, alchemy_.state, vectorText(names, "{}"),
                                vectorText(writtenLambdas(alchemy_.lambdasAt(0, alchemy_.state)), "{:.4f}"));
    }
    std::string title = "dH/d" + lambda;
    std::vector<std::string> legends;
    if (!alchemy_.states.empty()) {
        title += fmt::format(" and {}H", greek('D'));
        for (const Series& series : series_) legends.push_back(legendOf(series, lambda, greek('D')));
    }
    return graphHeader(title, fmt::format(R"({} (kJ/mol [{}]\S-1\N))", title, lambda), legends, plotter, subtitle);
}

std::string DhdlRecord::line(double time, const EnergySample& sample) const {
    std::string text = fmt::format("{:.4f}", time);
    for (const Series& series : series_)
        text += fmt::format(fmt::runtime(series.kind == Kind::state ? " {:4.0f}" : " {:#.8g}"), series.read(sample));
    return text + '\n';
}

void DhdlRecord::add(double time, const EnergySample& sample) {
    for (std::size_t k = 0; k < pending_.series.size(); ++k) {
        if (pending_.series[k].empty()) pending_.startTime = time;
        pending_.series[k].push_back(static_cast<float>(series_[k].read(sample)));
    }
}

FrameBlock DhdlRecord::overviewBlock() const {
    const md::TemperatureCouplingSettings& thermostat = settings_.thermostat;
    const int interval = settings_.output.dhdlInterval;
    std::vector<double> numbers{
        thermostat.ensemble == md::EnsembleTemperature::constant ? thermostat.ensembleTemperature : 0,
        pending_.startTime, settings_.timeStep * interval, alchemy_.lambda, alchemy_.rate * interval};
    if (alchemy_.lambda >= 0 || components_.empty()) return {overviewKind, {numbers}};
    std::vector<int> integers{alchemy_.state, static_cast<int>(components_.size())};
    for (const Lambda which : components_) {
        numbers.push_back(alchemy_.states[alchemy_.state][which]);
        integers.push_back(static_cast<int>(which));
    }
    return {overviewKind, {numbers, integers}};
}

FrameBlock DhdlRecord::blockOf(const Series& series, std::vector<float>& samples) const {
    const md::DhdlSettings& dhdl = alchemy_.dhdl;
    const int kind = static_cast<int>(series.kind);
    const int component = series.kind == Kind::derivative ? series.subject : 0;
    std::vector<double> lambdas;
    if (series.kind == Kind::derivative) lambdas = {alchemy_.lambda};
    if (series.kind == Kind::difference) lambdas = writtenLambdas(alchemy_.states[series.subject]);
    constexpr double leastSpacing = 1.2e-6;
    if (dhdl.histogramSize <= 0 || dhdl.histogramSpacing < leastSpacing)
        return {samplesKind, {std::vector{kind, component}, lambdas, std::exchange(samples, {})}};

    // A single sample waits for more. A second histogram runs down from the top, if the first is too short.
    std::vector<Histogram> histograms;
    if (samples.size() > 1) {
        histograms.push_back(histogramOf(samples, 1, dhdl));
        if (component != 0 && histograms[0].counts.back() != 0) histograms.push_back(histogramOf(samples, -1, dhdl));
        samples.clear();
    }
    std::vector<double> numbers{lambdas.size() == 1 ? lambdas[0] : -1, dhdl.histogramSpacing};
    if (lambdas.size() > 1) numbers.insert(numbers.end(), lambdas.begin(), lambdas.end());
    std::vector<std::int64_t> integers{std::ssize(histograms), kind};
    for (const Histogram& histogram : histograms) integers.push_back(histogram.firstBin);
    integers.push_back(component);
    FrameBlock block{histogramKind, {numbers, integers}};
    for (const Histogram& histogram : histograms) block.parts.emplace_back(histogram.counts);
    return block;
}

std::vector<FrameBlock> DhdlRecord::takeBlocks() {
    if (!writesDhdlBlocks(settings_)) return {};
    std::vector<FrameBlock> blocks{overviewBlock()};
    for (std::size_t k = 0; k < series_.size(); ++k) blocks.push_back(blockOf(series_[k], pending_.series[k]));
    return blocks;
}

}  // namespace wavemd::io
