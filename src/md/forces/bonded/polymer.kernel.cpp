#include "md/forces/bonded/links_device.hpp"

namespace wavemd::md {
namespace {

constexpr std::uint64_t polymerEnergies = (std::uint64_t{2} << static_cast<int>(EnergyTerm::tabulatedDihedral)) -
                                          (std::uint64_t{1} << static_cast<int>(EnergyTerm::cubicBond));

struct Polymer {
    using Arguments = AddPolymerTerms;

    template <class AnyTally>
    static WAVEMD_DEVICE void add(int item, const Arguments& a, const AnyTally& tally) {
        const PolymerTerm<float> term = a.terms[item];
        const std::array<int, 4> slots = slotsOf(a.atoms, term.atoms);
        const Links<float, 3> links = linksThrough(a.atoms, slots);
        const int states = AnyTally::counts && term.isPerturbed() ? static_cast<int>(a.states.size()) : 0;
        // The last round is at the present lambda. The same instructions serve all, so that equal ones cancel.
        PolymerResult<float> result;
        WAVEMD_NO_UNROLL
        for (int state = 0; state <= states; ++state) {
            const float lambda = state < states ? a.states[state] : a.atoms.lambdas[0][Lambda::bonded];
            result = polymerTerm(term, links, lambda, a.intervals);
            if (state < states) gpu::addTo(a.differences[state], result.energy);
        }
        WAVEMD_NO_UNROLL
        for (int state = 0; state < states; ++state) gpu::addTo(a.differences[state], -result.energy);
        if (result.overstretched) raiseFault(a.atoms, FaultKind::overstretched, {term.atoms[0], term.atoms[1]});
        addEnergyAmong<polymerEnergies>(tally, term.term, result.energy);
        tally.addSlope(Lambda::bonded, result.slope);
        addLinkForces(a.atoms.forces, slots, links, result.gradient, tally);
    }
};

const gpu::Registration<ForcesOnlyBody<Polymer>> polymerForces("bonded.polymer");
const gpu::Registration<WithTotalsBody<Polymer, TotalIndex::curvedSlope(Lambda::restraint)>> polymerTotals(
    "bonded.polymerWithTotals");

}  // namespace
}  // namespace wavemd::md
