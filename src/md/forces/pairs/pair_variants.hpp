#pragma once

#include <array>
#include <cstdint>

// The pair kernel is one template. This table says which of its instances are built.
namespace wavemd::md {

/// `any` is chosen at run time.
enum class CoulombForm : std::uint8_t {
    field,  // a reaction field, or a plain cut-off
    coarseEwald,
    fineEwald,
    any,
};

enum class LjForm : std::uint8_t {
    shifted,  // or not modified at all
    forceSwitch,
    potentialSwitch,
    mesh,  // the real-space part of LJ-PME
    any,
};

/// Each gives all that the ones before it give.
enum class PairYield : std::uint8_t { forces, virial, energies, groupEnergies };

enum class PairSums : std::uint8_t { floats, fixedPoint, any };

/// Each serves the ones before it too.
enum class CutOffs : std::uint8_t { equal, shorterLj, any };

/// What a step needs of the pair kernel, or what an instance can do.
struct PairTask {
    CoulombForm coulomb;
    LjForm lj;
    PairYield yield;
    PairSums sums = PairSums::any;
    CutOffs cutOffs = CutOffs::shorterLj;

    /// An instance with totals never serves a step that has none.
    constexpr bool serves(const PairTask& need) const {
        const bool isFiner = coulomb == CoulombForm::fineEwald && need.coulomb == CoulombForm::coarseEwald;
        return (coulomb == need.coulomb || coulomb == CoulombForm::any || isFiner) &&
               (lj == need.lj || lj == LjForm::any) && (sums == need.sums || sums == PairSums::any) &&
               (need.yield == PairYield::forces ? yield == need.yield : yield >= need.yield) && cutOffs >= need.cutOffs;
    }
};

struct PairVariant {
    const char* name;
    PairTask task;
};

/// A step takes the first row that serves it. Each row costs build time for every target, and needs a check in
/// src/verify. The general ones have a single loop, and are left with energy groups and with odd combinations.
inline constexpr auto pairVariants = [] {
    constexpr auto field = CoulombForm::field, coarse = CoulombForm::coarseEwald, fine = CoulombForm::fineEwald;
    constexpr auto shifted = LjForm::shifted, forceSwitch = LjForm::forceSwitch;
    constexpr auto potentialSwitch = LjForm::potentialSwitch, mesh = LjForm::mesh;
    constexpr auto forces = PairYield::forces, virial = PairYield::virial, energies = PairYield::energies;
    constexpr auto floats = PairSums::floats, fixedPoint = PairSums::fixedPoint, either = PairSums::any;
    return std::to_array<PairVariant>({
        {"pairs.ewald", {coarse, shifted, forces, floats, CutOffs::equal}},
        {"pairs.ewald.two-cut-offs", {coarse, shifted, forces, floats}},
        {"pairs.ewald.fixed-point", {coarse, shifted, forces, fixedPoint}},
        {"pairs.ewald.fine.floats", {fine, shifted, forces, floats, CutOffs::equal}},
        {"pairs.ewald.fine", {fine, shifted, forces}},
        {"pairs.ewald.virial", {fine, shifted, virial}},
        {"pairs.ewald.totals.floats", {fine, shifted, energies, floats, CutOffs::equal}},
        {"pairs.ewald.totals", {fine, shifted, energies}},
        {"pairs.force-switch", {coarse, forceSwitch, forces, floats, CutOffs::equal}},
        {"pairs.force-switch.fixed-point", {coarse, forceSwitch, forces, fixedPoint}},
        {"pairs.force-switch.fine", {fine, forceSwitch, forces}},
        {"pairs.force-switch.virial", {fine, forceSwitch, virial}},
        {"pairs.force-switch.totals", {fine, forceSwitch, energies}},
        {"pairs.potential-switch", {coarse, potentialSwitch, forces, floats, CutOffs::equal}},
        {"pairs.potential-switch.fine", {fine, potentialSwitch, forces}},
        {"pairs.potential-switch.totals", {fine, potentialSwitch, energies}},
        {"pairs.lj-pme.coarse", {coarse, mesh, forces, floats, CutOffs::equal}},
        {"pairs.lj-pme", {fine, mesh, forces}},
        {"pairs.lj-pme.totals", {fine, mesh, energies}},
        {"pairs.reaction-field", {field, shifted, forces, floats, CutOffs::equal}},
        {"pairs.reaction-field.fixed-point", {field, shifted, forces, fixedPoint, CutOffs::equal}},
        {"pairs.reaction-field.virial", {field, shifted, virial, either, CutOffs::equal}},
        {"pairs.reaction-field.totals", {field, shifted, energies, either, CutOffs::equal}},
        {"pairs.reaction-field.force-switch", {field, forceSwitch, forces, either, CutOffs::equal}},
        {"pairs.reaction-field.potential-switch", {field, potentialSwitch, forces, either, CutOffs::equal}},
        {"pairs.general", {CoulombForm::any, LjForm::any, forces, either, CutOffs::any}},
        {"pairs.general.totals", {CoulombForm::any, LjForm::any, PairYield::groupEnergies, either, CutOffs::any}},
    });
}();

inline constexpr int pairVariantCount = static_cast<int>(pairVariants.size());

constexpr int pairVariantFor(const PairTask& need) {
    int variant = 0;
    while (!pairVariants.at(variant).task.serves(need)) ++variant;
    return variant;
}

}  // namespace wavemd::md
