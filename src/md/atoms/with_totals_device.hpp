#pragma once

#include "md/atoms/atoms_device.hpp"
#include "md/atoms/with_totals.hpp"

// Both variants of a force kernel from one function: `Term::add(item, arguments, tally)`, a template on the tally.
namespace wavemd::md {

/// The energies and then the virial, as in AtomsView::totals.
using TermSums = std::array<float, TotalIndex::virial(3, 0)>;

struct NoTally {
    static constexpr bool counts = false;
    WAVEMD_DEVICE void addEnergy(EnergyTerm, float) const {}
    WAVEMD_DEVICE void addVirial(const Mat3<float>&) const {}
};

/// The sums stay in registers as long as every term is a constant.
struct Tally {
    static constexpr bool counts = true;
    TermSums* sums;

    WAVEMD_DEVICE void addEnergy(EnergyTerm term, float energy) const { (*sums)[TotalIndex::energy(term)] += energy; }
    WAVEMD_DEVICE void addVirial(const Mat3<float>& virial) const {
        gpu::addElements(*sums, virial, TotalIndex::virial(0, 0));
    }
};

template <class Term>
struct ForcesOnlyBody {
    using Arguments = typename Term::Arguments;
    static WAVEMD_DEVICE void run(int item, const Arguments& a) { Term::add(item, a, NoTally{}); }
};

template <class Term>
struct WithTotalsBody {
    using Arguments = WithTotals<typename Term::Arguments>;
    static constexpr int sumCount = std::tuple_size_v<TermSums>;
    static WAVEMD_DEVICE void run(int item, const Arguments& a, TermSums& sums) {
        Term::add(item, a.terms, Tally{&sums});
    }
    static WAVEMD_DEVICE gpu::Sum& sumAt(const Arguments& a, int k) { return a.terms.atoms.totals[k]; }
};

}  // namespace wavemd::md
