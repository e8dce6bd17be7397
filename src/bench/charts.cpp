#include "bench/charts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/markup.hpp"

namespace wavemd::bench {
namespace {

/// From values to pixels.
struct Axis {
    double least, most, start, end;

    double at(double value) const { return start + (end - start) * (value - least) / (most - least); }
};

constexpr double chartLeft = 70, chartRight = 880;

std::string svgText(double x, double y, const char* anchor, const std::string& text) {
    return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                       io::escapedMarkup(text, "'"));
}

std::string svgRule(double x1, double y1, double x2, double y2) {
    return fmt::format(R"(<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}"/>)", x1, y1, x2, y2);
}

std::string svgDot(double x, double y, const std::string& style, const std::string& title) {
    return fmt::format(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="5"><title>{}</title></circle>)", style, x, y,
                       io::escapedMarkup(title, "'"));
}

std::string svgOf(int height, const std::string& parts) {
    return fmt::format("<svg viewBox=\"0 0 900 {}\" role=\"img\">{}</svg>\n", height, parts);
}

Axis decadesAround(const std::vector<double>& logarithms, double start, double end) {
    const auto [least, most] = std::ranges::minmax(logarithms);
    return {std::floor(least), std::floor(most) + 1, start, end};
}

/// "amber-30k" gives "amber". A line joins the systems of a family.
std::string familyOf(const BenchSystemResult& system) { return system.name.substr(0, system.name.rfind('-')); }

}  // namespace

std::string sizeChart(std::span<const BenchResult> results) {
    struct Point {
        std::size_t result;
        const BenchSystemResult* system;
    };
    std::vector<Point> points;
    std::vector<double> sizes;
    std::vector<double> rates;
    for (std::size_t k = 0; k < results.size(); ++k) {
        for (const BenchSystemResult& system : results[k].systems) {
            if (!system.failure.empty() || system.atoms < 1) continue;
            points.push_back({k, &system});
            sizes.push_back(std::log10(system.atoms));
            rates.push_back(std::log10(system.medianRate()));
        }
    }
    if (points.empty()) return "";
    const Axis x = decadesAround(sizes, chartLeft, chartRight - 20);
    const Axis y = decadesAround(rates, 330, 30);
    std::string parts = svgText(x.end, 370, "end", "atoms") + svgText(x.start, 15, "end", "ns/day");
    for (int decade = static_cast<int>(x.least); decade <= x.most; ++decade)
        parts += svgRule(x.at(decade), y.start, x.at(decade), y.end) +
                 svgText(x.at(decade), 350, "middle", fmt::format("{:.0f}", std::pow(10, decade)));
    for (int decade = static_cast<int>(y.least); decade <= y.most; ++decade)
        parts += svgRule(x.start, y.at(decade), x.end, y.at(decade)) +
                 svgText(x.start - 8, y.at(decade) + 4, "end", fmt::format("{:g}", std::pow(10, decade)));
    for (std::size_t k = 0; k < points.size(); ++k) {
        const auto& [result, system] = points[k];
        std::optional<std::size_t> next;
        for (std::size_t other = 0; other < points.size(); ++other) {
            const bool related = points[other].result == result && familyOf(*points[other].system) == familyOf(*system);
            if (related && sizes[other] > sizes[k] && (!next || sizes[other] < sizes[*next])) next = other;
        }
        const std::string colour = fmt::format("c{}", result % benchColours);
        if (next)
            parts += fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", colour, x.at(sizes[k]),
                                 y.at(rates[k]), x.at(sizes[*next]), y.at(rates[*next]));
        parts += svgDot(
            x.at(sizes[k]), y.at(rates[k]), colour,
            fmt::format("{}, {}: {} ns/day", results[result].label, system->name, rateFigure(system->medianRate())));
    }
    return svgOf(380, parts);
}

std::string spreadChart(const BenchSystemResult& system, std::size_t colour, double tolerancePercent) {
    const auto percentOf = [median = system.medianRate()](double rate) { return 100 * (rate / median - 1); };
    const double reach = std::max(tolerancePercent, 1.);
    const Axis x{std::min(percentOf(system.lowestRate()), -reach) * 1.1,
                 std::max(percentOf(system.highestRate()), reach) * 1.1, chartLeft, chartRight};
    std::string parts = svgRule(x.at(0), 4, x.at(0), 56) + svgText(x.at(0), 72, "middle", "median") +
                        svgRule(x.at(-tolerancePercent), 4, x.at(-tolerancePercent), 56) +
                        svgText(x.at(-tolerancePercent), 72, "middle", fmt::format("-{:g}%", tolerancePercent));
    std::string names;
    for (std::size_t k = 0; k < system.devices.size(); ++k) {
        const double percent = percentOf(system.rates[k]);
        const std::string title =
            fmt::format("{}: {} ns/day, {:+.1f}%", system.devices[k], rateFigure(system.rates[k]), percent);
        const bool slow = percent < -tolerancePercent;
        parts += svgDot(x.at(percent), 10 + 8. * static_cast<double>(k % 6),
                        slow ? "outlier" : fmt::format("c{}", colour % benchColours), title);
        if (slow) parts += svgText(x.at(percent), 72, "middle", fmt::format("{:.0f}%", percent));
        if (slow) names += fmt::format("<li>{}</li>", io::escapedMarkup(title, "'"));
    }
    return svgOf(80, parts) + (names.empty() ? "" : "<ul class=\"flagged\">" + names + "</ul>\n");
}

}  // namespace wavemd::bench
