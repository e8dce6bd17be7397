#include <fmt/format.h>

#include <algorithm>

#include "bench/charts.hpp"
#include "bench/report.hpp"
#include "io/markup.hpp"

namespace wavemd::bench {
namespace {

// The colours are those of Okabe and Ito, which readers with colour blindness can tell apart.
constexpr const char* benchPageHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>wavemd bench</title>
<style>
:root { color-scheme: light dark; }
body { font: 15px/1.4 system-ui, sans-serif; max-width: 66em; margin: 2em auto; padding: 0 1em; }
h2 { margin: 1.6em 0 .3em; } h3 { margin: 1.2em 0 .3em; } small { font-weight: normal; opacity: .7; }
table { border-collapse: collapse; width: 100%; table-layout: fixed; }
th, td { text-align: left; vertical-align: top; padding: .2em .6em .2em 0; overflow-wrap: anywhere; }
tr { border-top: 1px solid #8884; } th:first-child { width: 12em; } tbody th { font-weight: normal; }
.row { display: grid; grid-template-columns: 3fr 2fr; gap: .8em; align-items: center; }
.row { font-variant-numeric: tabular-nums; } .kernels .row { font-size: 13px; line-height: 1.2; }
.track { position: relative; height: .9em; } .bar, .range { position: absolute; }
.bar { height: 100%; min-width: 1px; } .range { top: 40%; height: 20%; background: CanvasText; }
.key { display: inline-block; width: .8em; height: .8em; margin-right: .4em; }
.key, .bar { background: var(--colour); } circle { fill: var(--colour); opacity: .85; }
path { stroke: var(--colour); stroke-width: 2; } line { stroke: #8886; } text { fill: CanvasText; font-size: 13px; }
.c0 { --colour: #0072b2; } .c1 { --colour: #e69f00; } .c2 { --colour: #009e73; } .c3 { --colour: #cc79a7; }
.c4 { --colour: #56b4e9; } .c5 { --colour: #d55e00; } .c6 { --colour: #f0e442; }
.outlier { --colour: #d00; stroke: CanvasText; } .flagged { border-left: 4px solid #d00; margin: .3em 0; }
</style>
<h1>wavemd bench</h1>
)";

std::string escapedHtml(const std::string& text) { return io::escapedMarkup(text, "'"); }

std::string labelHtml(std::span<const BenchResult> results, std::size_t k) {
    return fmt::format(R"(<span class="key c{}"></span>{})", k % benchColours, escapedHtml(results[k].label));
}

/// `extra` is drawn over the bar.
std::string barHtml(std::size_t k, std::optional<double> share, const std::string& text,
                    const std::string& extra = "") {
    const std::string bar =
        share ? fmt::format(R"(<div class="bar c{}" style="width:{:.2f}%"></div>)", k % benchColours, 100 * *share)
              : "";
    return fmt::format(R"(<div class="row"><div class="track">{}{}</div><div>{}</div></div>)", bar, extra, text);
}

std::string machinesHtml(std::span<const BenchResult> results) {
    std::string html = "<table><thead><tr><th></th>";
    for (std::size_t k = 0; k < results.size(); ++k) html += fmt::format("<th>{}</th>", labelHtml(results, k));
    html += "</tr></thead><tbody>\n";
    const auto facts = machineFacts(results.front());
    for (std::size_t fact = 0; fact < facts.size(); ++fact) {
        html += fmt::format("<tr><th>{}</th>", facts[fact].first);
        for (const BenchResult& result : results) {
            html += fmt::format("<td>{}</td>", escapedHtml(machineFacts(result)[fact].second));
        }
        html += "</tr>\n";
    }
    return html + "</tbody></table>\n";
}

double highestRateOf(std::span<const ComparedSystem> systems) {
    double most = 0;
    for (const ComparedSystem& system : systems) {
        for (std::size_t k = 0; k < system.results.size(); ++k) {
            if (system.timed(k)) most = std::max(most, system.results[k]->highestRate());
        }
    }
    return most;
}

std::string ratesHtml(std::span<const BenchResult> results, const ComparedSystem& system, double most,
                      double tolerancePercent) {
    std::string html =
        fmt::format("<h3>{} <small>{} atoms</small></h3>\n<table>", escapedHtml(system.name), system.atoms);
    for (std::size_t k = 0; k < results.size(); ++k) {
        std::string bar = barHtml(k, std::nullopt, system.rateText(k));
        if (system.timed(k)) {
            const BenchSystemResult& own = *system.results[k];
            bar = barHtml(
                k, own.medianRate() / most, system.rateText(k),
                fmt::format(R"(<div class="range" style="left:{:.2f}%;width:{:.2f}%"></div>)",
                            100 * own.lowestRate() / most, 100 * (own.highestRate() - own.lowestRate()) / most));
            bar += own.devices.empty() ? fmt::format("<small>{}</small>", readingsText(own))
                                       : spreadChart(own, k, tolerancePercent);
        }
        html += fmt::format("<tr><th>{}</th><td>{}</td></tr>\n", labelHtml(results, k), bar);
    }
    return html + "</table>\n";
}

std::string kernelsHtml(std::span<const BenchResult> results, const ComparedSystem& system) {
    if (system.kernels.empty()) return "";
    double most = 1e-9;
    for (const ComparedSystem::Kernel& kernel : system.kernels) {
        for (const auto& time : kernel.microseconds) most = std::max(most, time.value_or(0));
    }
    std::string html = fmt::format("<h3>{}</h3>\n<p>", escapedHtml(system.name));
    for (std::size_t k = 0; k < results.size(); ++k) html += labelHtml(results, k) + " &ensp;";
    html += "</p>\n<table class=\"kernels\">";
    for (const ComparedSystem::Kernel& kernel : system.kernels) {
        html += fmt::format("<tr><th>{}</th><td>", escapedHtml(kernel.name));
        for (std::size_t k = 0; k < results.size(); ++k) {
            const std::optional<double>& time = kernel.microseconds[k];
            html += time ? barHtml(k, *time / most, fmt::format("{:.2f}", *time)) : barHtml(k, std::nullopt, "&ndash;");
        }
        html += "</td></tr>\n";
    }
    return html + "</table>\n";
}

}  // namespace

std::string comparisonHtml(std::span<const BenchResult> results, double tolerancePercent) {
    const std::vector<ComparedSystem> systems = compareSystems(results);
    std::string html = benchPageHead;
    for (const BenchResult& result : results) {
        for (const std::string& line : result.flagged)
            html += fmt::format("<ul class=\"flagged\"><li>{}: {}.</li></ul>\n", escapedHtml(result.label),
                                escapedHtml(line));
    }
    html += machinesHtml(results) + "<h2>Speed against size</h2>\n" + sizeChart(results);
    html +=
        "<h2>Speed in ns/day</h2>\n<p>Longer is faster. A bar is the median of the repeats, and the line is their "
        "range. For a cluster they are those of its devices, each of which is a dot. Ratios are to the first "
        "bar.</p>\n";
    for (const ComparedSystem& system : systems) {
        // One result sets its systems side by side, and several set themselves.
        const double most = highestRateOf(results.size() == 1 ? std::span(systems) : std::span(&system, 1));
        html += ratesHtml(results, system, most, tolerancePercent);
    }
    html +=
        "<h2>Kernels in &micro;s per step</h2>\n<p>Shorter is faster. On a GPU, kernels overlap, so they may add up "
        "to more than a step.</p>\n";
    for (const ComparedSystem& system : systems) html += kernelsHtml(results, system);
    return html + "</html>\n";
}

}  // namespace wavemd::bench
