#include "md/forces/bonded/strands.hpp"

#include <map>

#include "md/forces/bonded/formulas.hpp"
#include "md/forces/bonded/kinds.hpp"

namespace wavemd::md {
namespace {

using Row = std::array<int, 4>;

Row reversed(const Row& row) { return {row[3], row[2], row[1], row[0]}; }

/// Adds the Fourier series of a dihedral, which a discrete transform of its formula gives exactly.
void addToSeries(InteractionKind kind, const InteractionParameters& parameters, TorsionSeries& series) {
    constexpr int samples = 2 * highestStrandMultiplicity + 2;
    std::array<Vec2<double>, highestStrandMultiplicity + 1> waves{};
    double largest = 0;
    for (int sample = 0; sample < samples; ++sample) {
        const double phi = 2 * std::numbers::pi * sample / samples;
        const double energy = dihedralPotential<double>(kind, {std::cos(phi), std::sin(phi), {}}, parameters).value;
        largest = std::max(largest, std::abs(energy));
        for (int n = 0; n <= highestStrandMultiplicity; ++n) {
            waves[n].x += energy * std::cos(n * phi) * 2 / samples;
            waves[n].y += energy * std::sin(n * phi) * 2 / samples;
        }
    }
    series.head.constant += static_cast<float>(waves[0].x / 2);
    for (int n = 1; n <= highestStrandMultiplicity; ++n) {
        if (std::hypot(waves[n].x, waves[n].y) <= 1e-12 * largest) continue;
        series.waves[n - 1].x += static_cast<float>(waves[n].x);
        series.waves[n - 1].y += static_cast<float>(waves[n].y);
        series.head.order = std::max(series.head.order, static_cast<std::uint8_t>(n));
    }
}

class StrandBuilder {
public:
    explicit StrandBuilder(const Topology& topology) : topology_(&topology), latestAt_(topology.atomCount(), -1) {}

    Strands build() {
        using enum InteractionKind;
        for (const auto& [kind, term] : plainKinds()) {
            if (kind == properDihedral || kind == ryckaertBellemans || kind == fourierDihedral ||
                kind == periodicImproper || kind == improperDihedral) {
                addTorsions(kind, term);
            } else if (kind != bond && kind != angle && kind != ureyBradley) {
                for (std::size_t i = 0; i < listOf(kind).size(); ++i) addLone(kind, term, i);
            }
        }
        for (std::size_t i = 0; i < listOf(pairWithCharges).size(); ++i) addLone(pairWithCharges, EnergyTerm::lj14, i);
        for (std::size_t i = 0; i < listOf(nonbondedPair).size(); ++i)
            addLone(nonbondedPair, EnergyTerm::ljShortRange, i);
        addAngles(angle);
        strands_.firstUreyBradley = static_cast<int>(strands_.angles.size());
        addAngles(ureyBradley);
        addBonds();
        addPairs();
        for (const Row& row : rows_) strands_.atoms.push_back({row[0], row[1], row[2], row[3]});
        return std::move(strands_);
    }

private:
    const InteractionList& listOf(InteractionKind kind) const { return topology_->interactions[kind]; }

    /// The parts of a strand with `wanted[key]` among its atoms for which fits(row, parts) holds, or else of a new one.
    /// A strand that has no angle yet may be turned round to fit.
    template <class Fits>
    StrandParts& partsFor(const Row& wanted, int key, const Fits& fits) {
        for (int link = latestAt_[wanted[key]]; link >= 0; link = earlier_[link]) {
            Row& row = rows_[link / 4];
            StrandParts& parts = strands_.parts[link / 4];
            if (fits(row, parts)) return parts;
            if (!fits(reversed(row), parts)) continue;
            if (parts.angle < 0) row = reversed(row);
            return parts;
        }
        for (std::size_t k = 0; k < wanted.size(); ++k) {
            const int link = static_cast<int>(earlier_.size());
            earlier_.push_back(latestAt_[wanted[k]]);
            latestAt_[wanted[k]] = link;
        }
        rows_.push_back(wanted);
        return strands_.parts.emplace_back();
    }

    void addLone(InteractionKind kind, EnergyTerm term, std::size_t entry) {
        LoneTerm lone{.kind = kind, .term = term};
        const std::span<const int> atoms = listOf(kind).atoms(entry);
        for (std::size_t k = 0; k < lone.atoms.size(); ++k) lone.atoms[k] = atoms[std::min(k, atoms.size() - 1)];
        std::ranges::transform(formulaParameters(kind, listOf(kind).parametersOf(entry)), lone.parameters.begin(),
                               [](double value) { return static_cast<float>(value); });
        strands_.others.push_back(lone);
    }

    void addTorsions(InteractionKind kind, EnergyTerm term) {
        const InteractionList& list = listOf(kind);
        const bool periodic = kind == InteractionKind::properDihedral || kind == InteractionKind::periodicImproper;
        const bool harmonic = kind == InteractionKind::improperDihedral;
        std::map<std::pair<int, int>, int> sums;  // a series and further parameters give this series
        for (std::size_t i = 0; i < list.size(); ++i) {
            if (periodic && std::abs(list.parametersOf(i)[2]) > highestStrandMultiplicity) {
                addLone(kind, term, i);
                continue;
            }
            const Row wanted{list.atoms(i)[0], list.atoms(i)[1], list.atoms(i)[2], list.atoms(i)[3]};
            int& torsion = partsFor(wanted, 0, [&](const Row& row, const StrandParts& parts) {
                               return !harmonic && row == wanted && strands_.torsions[parts.torsion].head.term == term;
                           }).torsion;
            const auto [sum, isNew] = sums.try_emplace({torsion, list.parameterIndex(i)}, strands_.torsions.size());
            if (isNew) {
                TorsionSeries series = torsion < 0 ? TorsionSeries{.head = {.term = term}} : strands_.torsions[torsion];
                const InteractionParameters p = formulaParameters(kind, list.parametersOf(i));
                if (harmonic) {
                    series.waves[0] = {static_cast<float>(p[0]), static_cast<float>(p[1])};
                } else {
                    addToSeries(kind, p, series);
                }
                strands_.torsions.push_back(series);
            }
            torsion = sum->second;
        }
    }

    void addAngles(InteractionKind kind) {
        const InteractionList& list = listOf(kind);
        const int first = static_cast<int>(strands_.angles.size());
        for (const InteractionParameters& parameters : list.parameters) {
            const InteractionParameters p = formulaParameters(kind, parameters);
            strands_.angles.push_back(withW(Double3{p[0], p[1], p[2]}.as<float>(), static_cast<float>(p[3])));
        }
        for (std::size_t i = 0; i < list.size(); ++i) {
            const std::span<const int> a = list.atoms(i);
            partsFor({a[0], a[1], a[2], a[2]}, 1, [&](const Row& row, const StrandParts& parts) {
                return parts.angle < 0 && row[1] == a[1] && std::minmax(row[0], row[2]) == std::minmax(a[0], a[2]);
            }).angle = first + list.parameterIndex(i);
        }
    }

    void addBonds() {
        const InteractionList& list = listOf(InteractionKind::bond);
        for (const InteractionParameters& p : list.parameters) {
            strands_.bonds.push_back({static_cast<float>(p[0]), static_cast<float>(p[1])});
        }
        for (std::size_t i = 0; i < list.size(); ++i) {
            const std::span<const int> a = list.atoms(i);
            partsFor({a[0], a[0], a[1], a[1]}, 1, [&](const Row& row, const StrandParts& parts) {
                return parts.bond < 0 && row[1] == a[0] && row[2] == a[1];
            }).bond = list.parameterIndex(i);
        }
    }

    void addPairs() {
        const InteractionList& list = listOf(InteractionKind::pair);
        for (const InteractionParameters& p : list.parameters) {
            const auto lj = ScaledLj<float>::from({p[0], p[1]});
            strands_.pairs.push_back({lj.six, lj.twelve});
        }
        for (std::size_t i = 0; i < list.size(); ++i) {
            const std::span<const int> a = list.atoms(i);
            partsFor({a[0], a[0], a[1], a[1]}, 0, [&](const Row& row, const StrandParts& parts) {
                return parts.pair < 0 && row[0] == a[0] && row[3] == a[1];
            }).pair = list.parameterIndex(i);
        }
    }

    const Topology* topology_;
    Strands strands_;
    std::vector<Row> rows_;
    // The strands of each atom, as linked lists. Link k belongs to strand k / 4.
    std::vector<int> latestAt_;
    std::vector<int> earlier_;
};

}  // namespace

Strands makeStrands(const Topology& topology) { return StrandBuilder(topology).build(); }

}  // namespace wavemd::md
