#include "machine/card.hpp"

#include <algorithm>
#include <vector>

#include "machine/fault.hpp"

namespace simulator {
namespace {

std::string_view processorOf(std::string_view target) { return target.substr(0, target.find(':')); }

/// Each with its colon and its sign.
std::vector<std::string_view> featuresOf(std::string_view target) {
    std::vector<std::string_view> features;
    for (std::size_t start = target.find(':'); start != std::string_view::npos;) {
        const std::size_t end = target.find(':', start + 1);
        features.push_back(target.substr(start, end - start));
        start = end;
    }
    return features;
}

bool serves(std::string_view processor, const Card& card) {
    return !processor.empty() && (processor == card.processor || processor == card.family);
}

}  // namespace

Card Card::named(std::string_view target) {
    constexpr std::size_t kibibyte = 1024;
    const std::string usual = ":sramecc+:xnack-";
    const std::vector<Card> cards{{"gfx906", "gfx9-generic", usual, 60, 64 * kibibyte, 9, false},
                                  {"gfx908", "", usual, 120, 64 * kibibyte, 9, false},
                                  {"gfx90a", "", usual, 110, 64 * kibibyte, 9, true},
                                  {"gfx942", "gfx9-4-generic", usual, 304, 64 * kibibyte, 9, true},
                                  {"gfx950", "gfx9-4-generic", usual, 256, 160 * kibibyte, 9, true},
                                  {"gfx1100", "gfx11-generic", "", 48, 64 * kibibyte, 11, false}};
    const auto found = std::ranges::find_if(cards, [&](const Card& card) { return serves(processorOf(target), card); });
    if (found == cards.end()) {
        fail("'{}' is not simulated; the cards are gfx906, gfx908, gfx90a, gfx942, gfx950 and gfx1100", target);
    }
    Card card = *found;
    for (const std::string_view feature : featuresOf(target)) {
        const std::string name(feature.substr(0, feature.size() - 1));
        const std::size_t at = std::min(card.features.find(name + '+'), card.features.find(name + '-'));
        if (at == std::string::npos || !(feature.ends_with('+') || feature.ends_with('-'))) {
            fail("{} has no feature '{}'", card.processor, feature.substr(1));
        }
        card.features.replace(at, feature.size(), feature);
    }
    return card;
}

bool Card::runs(std::string_view target) const {
    const auto has = [&](std::string_view feature) { return features.find(feature) != std::string::npos; };
    return serves(processorOf(target), *this) && std::ranges::all_of(featuresOf(target), has);
}

}  // namespace simulator
