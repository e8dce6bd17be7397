#pragma once

#include <cmath>
#include <vector>

#include "md/model/interaction_table.hpp"
#include "md/model/units.hpp"

namespace wavemd::md {

/// A kind of interaction that plainTerm() computes, and where its energy goes.
struct PlainKind {
    InteractionKind kind;
    EnergyTerm term;
};

inline std::vector<PlainKind> plainKinds() {
    std::vector<PlainKind> kinds;
    for (const InteractionRow& row : interactionTable) {
        if (row.plain && row.term) kinds.push_back({row.kind, *row.term});
    }
    return kinds;
}

/// The parameters as the formulas take them: angles in radians, or as a cosine for the restricted kinds.
inline InteractionParameters formulaParameters(InteractionKind kind, InteractionParameters p) {
    const PlainForm form = rowOf(kind).plain.value_or(PlainForm::asStored);
    if (form != PlainForm::asStored) p[0] *= radiansPerDegree;
    if (form == PlainForm::twoAreAngles) p[1] *= radiansPerDegree;
    if (form == PlainForm::firstAsCosine) p[0] = std::cos(p[0]);
    return p;
}

}  // namespace wavemd::md
