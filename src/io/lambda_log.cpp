#include "io/lambda_log.hpp"

#include <fmt/format.h>

#include <cmath>

namespace wavemd::io {
namespace {

std::string matrixText(const char* title, const std::vector<float>& sums, const std::vector<int>& samples,
                       bool symmetric) {
    const std::size_t count = samples.size();
    std::string text = title;
    for (std::size_t to = 0; to < count; ++to) text += fmt::format(" {:11}", to + 1);
    text += '\n';
    for (std::size_t from = 0; from < count; ++from) {
        for (std::size_t to = 0; to < count; ++to) {
            const double sum = sums[from * count + to] + (symmetric ? sums[to * count + from] : 0);
            text +=
                fmt::format(" {:11.8f}", samples[from] > 0 ? sum / (samples[from] + (symmetric ? samples[to] : 0)) : 0);
        }
        text += fmt::format(" {:2}\n", from + 1);
    }
    return text;
}

std::string weightColumns(const md::WalkHistory& h, std::size_t k, bool withVariance) {
    const bool last = k + 1 == h.weights.size();
    std::string text = fmt::format(" {:10.5f}", h.weights[k]);
    if (!withVariance)
        return text + (last ? fmt::format("{:11}", "") : fmt::format(" {:10.5f}", h.weights[k + 1] - h.weights[k]));
    text += fmt::format(" {:10.5f}", h.freeEnergies[k]);
    if (last) return text + fmt::format("{:22}", "");
    return text + fmt::format(" {:10.5f} {:10.5f}", h.freeEnergies[k + 1] - h.freeEnergies[k],
                              std::sqrt(std::abs(h.errors[k + 1] * h.errors[k + 1] - h.errors[k] * h.errors[k])));
}

}  // namespace

std::string lambdasText(const md::Lambdas& lambdas, bool initial) {
    return fmt::format("{} vector of lambda components:[ {:10.4f} ]\n{}", initial ? "Initial" : "Current",
                       fmt::join(lambdas.values, " "), initial ? "" : "\n");
}

std::string walkText(const md::AlchemySettings& settings, const md::WalkHistory& history, int state,
                     std::int64_t step) {
    constexpr md::PerLambda<const char*> names{{"FEPL", "MassL", "CoulL", "VdwL", "BondL", "RestT", "Temp.(K)"}};
    const md::WalkSettings& walk = settings.walk;
    const bool learning = walk.byWangLandau() && !history.weightsAreDone;
    const bool withVariance = walk.update == md::WeightUpdate::leastVariance;
    std::string text = "             MC-lambda information\n";
    if (learning) text += fmt::format("  Wang-Landau incrementor is: {:11.5g}\n", history.increment);
    text += "  N";
    for (const md::Lambda which : md::allLambdas)
        text += settings.separate[which] ? fmt::format("{:>7}", names[which]) : "";
    if (!settings.temperatures.empty()) text += fmt::format("{:>10}", names[md::Lambda::temperature]);
    text +=
        withVariance ? "    Count   W(in kT)   G(in kT)  dG(in kT)  dV(in kT)\n" : "    Count   G(in kT)  dG(in kT)\n";
    for (std::size_t k = 0; k < settings.states.size(); ++k) {
        text += fmt::format(" {:2}", k + 1);
        for (const md::Lambda which : md::allLambdas)
            text += settings.separate[which] ? fmt::format(" {:6.3f}", settings.states[k][which]) : "";
        if (!settings.temperatures.empty()) text += fmt::format(" {:8.3f}", settings.temperatures[k]);
        const int decimals = walk.update == md::WeightUpdate::weightedWangLandau ? 3 : 0;
        text += learning ? fmt::format(" {:8.{}f}", history.histogram[k], decimals)
                         : fmt::format(" {:8}", history.visits[k]);
        text += weightColumns(history, k, withVariance) + (static_cast<int>(k) == state ? " <<\n" : "   \n");
    }
    text += '\n';
    if (walk.transitionInterval <= 0 || step <= 0 || step % walk.transitionInterval != 0) return text;
    return text +
           matrixText("                     Transition Matrix\n", history.chances, history.samples,
                      walk.symmetricTransitions) +
           matrixText("                  Empirical Transition Matrix\n", history.moves, history.samples,
                      walk.symmetricTransitions);
}

}  // namespace wavemd::io
