#pragma once

#include "md/atoms/atoms_device.hpp"
#include "md/atoms/with_totals.hpp"

// Both variants of a force kernel from one function: `Term::add(item, arguments, tally)`, a template on the tally.
namespace wavemd::md {

struct NoTally {
    static constexpr bool counts = false;
    WAVEMD_DEVICE void addEnergy(EnergyTerm, float) const {}
    WAVEMD_DEVICE void addVirial(const Mat3<float>&) const {}
    WAVEMD_DEVICE void addSlope(Lambda, float) const {}
};

/// The first of AtomsView::totals. The sums stay in registers as long as every term is a constant.
template <std::size_t count>
struct Tally {
    static constexpr bool counts = true;
    std::array<float, count>* sums;

    WAVEMD_DEVICE void addEnergy(EnergyTerm term, float energy) const { (*sums)[TotalIndex::energy(term)] += energy; }
    WAVEMD_DEVICE void addVirial(const Mat3<float>& virial) const {
        gpu::addElements(*sums, virial, TotalIndex::virial(0, 0));
    }
    WAVEMD_DEVICE void addSlope(Lambda which, float slope) const { (*sums)[TotalIndex::curvedSlope(which)] += slope; }
};

template <class Term>
struct ForcesOnlyBody {
    using Arguments = typename Term::Arguments;
    static WAVEMD_DEVICE void run(int item, const Arguments& a) { Term::add(item, a, NoTally{}); }
};

template <class Term, int count = TotalIndex::virial(3, 0)>
struct WithTotalsBody {
    using Arguments = WithTotals<typename Term::Arguments>;
    static constexpr int sumCount = count;
    static WAVEMD_DEVICE void run(int item, const Arguments& a, std::array<float, count>& sums) {
        Term::add(item, a.terms, Tally<count>{&sums});
    }
    static WAVEMD_DEVICE gpu::Sum& sumAt(const Arguments& a, int k) { return a.terms.atoms.totals[k]; }
};

}  // namespace wavemd::md
