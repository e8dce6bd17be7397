#include "md/forces/bonded/polymer_terms.hpp"

#include <fmt/core.h>

#include <map>

#include "base/error.hpp"
#include "md/model/units.hpp"

namespace wavemd::md {
namespace {

/// Hermite's cubics, which have the table's values and slopes at both ends.
template <class Real>
void appendIntervals(const BondedTable& table, std::vector<Vec4<Real>>& intervals) {
    for (std::size_t k = 0; k + 1 < table.values.size(); ++k) {
        const double rise = table.values[k + 1] - table.values[k];
        const double first = table.slopes[k] * table.spacing;
        const double second = table.slopes[k + 1] * table.spacing;
        intervals.push_back(
            {Real(table.values[k]), Real(first), Real(3 * rise - 2 * first - second), Real(first + second - 2 * rise)});
    }
}

}  // namespace

template <class Real>
PolymerTerms<Real> PolymerTerms<Real>::of(const Topology& topology) {
    PolymerTerms all;
    std::map<std::pair<int, long>, Double3> places;
    for (const BondedTable& table : topology.tables) {
        places[{table.atoms, table.number}] = {static_cast<double>(all.intervals.size()),
                                               static_cast<double>(table.values.size() - 1), 1 / table.spacing};
        appendIntervals(table, all.intervals);
    }
    constexpr std::size_t mostIntervals = 1 << 24;  // a float holds their numbers
    if (all.intervals.size() > mostIntervals)
        throw Error(fmt::format("The tables may have {} rows in all.", mostIntervals));
    for (const InteractionRow& row : interactionTable) {
        const InteractionList& list = topology.interactions[row.kind];
        for (std::size_t i = 0; isPolymerKind(row) && i < list.size(); ++i) {
            auto [p, end] = list.endsOf(i);
            PolymerTerm<Real>& term =
                all.terms.emplace_back(PolymerTerm<Real>{.change = {Real(end[0] - p[0]), Real(end[1] - p[1])},
                                                         .kind = row.kind,
                                                         .term = row.term.value_or(EnergyTerm{})});
            for (int k = 0; k < 4; ++k) term.atoms[k] = list.atoms(i)[std::min(k, row.atoms - 1)];
            if (row.kind == InteractionKind::quarticAngle) p[0] *= radiansPerDegree;
            if (isTabulated(row.kind)) {
                const auto place = places.find({row.atoms, std::lround(p[1])});
                if (place == places.end())
                    throw Error(
                        fmt::format("Table {} of {} is missing; mdrun takes it with -tableb.", p[1], row.energyName));
                p = {p[0], place->second.x, place->second.y, place->second.z};
            }
            std::ranges::transform(p, term.parameters.begin(), [](double value) { return Real(value); });
        }
    }
    return all;
}

template struct PolymerTerms<float>;
template struct PolymerTerms<double>;

}  // namespace wavemd::md
