#pragma once

#include <optional>
#include <vector>

#include "io/tpr/source.hpp"

namespace wavemd::io::tpr {

/// One of a .tpr's parameter sets.
struct ParameterSet {
    int function = 0;  // GROMACS 2026's number for the interaction
    md::Ends<md::InteractionParameters> ends{};
};

/// The table of parameter sets that all of a .tpr's interactions point into.
class ParameterTable {
public:
    /// Reads the table, and fills the topology's Lennard-Jones table from its first entries.
    explicit ParameterTable(Source& source);

    /// Reads the interactions of one molecule, or those between molecules. The entries of the result index the
    /// topology's parameter tables, which grow as needed. Position restraints have their parameters in the result.
    md::InteractionLists readInteractions(int atomCount);

private:
    void readList(int function, int atomCount, md::InteractionLists& lists);
    int placeParameters(int set, md::InteractionKind kind, md::InteractionList& local);

    Source& source_;
    std::vector<int> functionsInFile_;
    std::vector<ParameterSet> sets_;
    std::vector<int> places_;  // of each set in its kind's table; -1: not used yet
};

constexpr bool isPositionRestraint(md::InteractionKind kind) {
    return kind == md::InteractionKind::positionRestraint || kind == md::InteractionKind::flatBottomRestraint;
}

}  // namespace wavemd::io::tpr
