#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "bench/result.hpp"

// Results as text, alone and side by side.
namespace wavemd::bench {

/// The facts about where a result was measured, each with its name.
std::vector<std::pair<std::string, std::string>> machineFacts(const BenchResult& result);

std::string rateFigure(double rate);
/// Such as "1980 MHz, 61 C"; empty without sensors.
std::string readingsText(const BenchSystemResult& system);
std::string machineText(const BenchResult& result);
std::string systemText(const BenchSystemResult& system);
std::string summaryText(const BenchResult& result);

/// One system in several results. Systems of the same name and different sizes are different systems.
struct ComparedSystem {
    struct Kernel {
        std::string name;
        std::vector<std::optional<double>> microseconds;  // for each result
    };

    std::string name;
    std::int64_t atoms = 0;
    std::vector<const BenchSystemResult*> results;  // null where a result lacks it
    std::vector<Kernel> kernels;

    /// Whether result `k` has a figure.
    bool timed(std::size_t k) const { return results[k] != nullptr && results[k]->failure.empty(); }
    /// Its rate, range, and ratio to the first result that has one; or why it has none.
    std::string rateText(std::size_t k) const;
};

std::vector<ComparedSystem> compareSystems(std::span<const BenchResult> results);
std::string comparisonText(std::span<const BenchResult> results);
/// One page that needs no other file and has no script. It marks the devices of a cluster that fall short of their
/// kind by more than the tolerance.
std::string comparisonHtml(std::span<const BenchResult> results, double tolerancePercent = 5);

struct BaselineVerdict {
    bool passed = true;
    std::string text;
};

/// Holds each system of `result` against the baseline's. One that cannot be compared fails.
BaselineVerdict judgeAgainst(const BenchResult& baseline, const BenchResult& result, double tolerancePercent);

}  // namespace wavemd::bench
