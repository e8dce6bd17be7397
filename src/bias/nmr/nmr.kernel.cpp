#include "bias/nmr/distances.hpp"
#include "bias/nmr/kernels.hpp"
#include "bias/nmr/orientations.hpp"
#include "md/atoms/with_totals_device.hpp"

namespace wavemd::nmr {
namespace {

template <class AnyTally>
struct SlottedAtoms {
    const md::AtomsView& view;
    AnyTally tally;

    WAVEMD_DEVICE Float3 between(const Int2& pair) const {
        return md::shortestImage(view.cell[0].box, md::positionAt(view, view.slotOfAtom[pair.x]) -
                                                       md::positionAt(view, view.slotOfAtom[pair.y]));
    }
    WAVEMD_DEVICE void push(const Int2& pair, const Float3& r, const Float3& force) const {
        WAVEMD_NO_UNROLL
        for (int end = 0; end < 2; ++end)
            md::addForce(view.forces, view.slotOfAtom[end == 0 ? pair.x : pair.y], end == 0 ? force : -force);
        tally.addVirial(outer(r, force * -0.5F));
    }
};

struct Distances {
    using Arguments = AddDistanceRestraints;
    template <class AnyTally>
    static WAVEMD_DEVICE void add(int item, const Arguments& a, const AnyTally& tally) {
        tally.addEnergy(md::EnergyTerm::distanceRestraint,
                        addDistanceRestraint(a.tables, item, a.records, SlottedAtoms<AnyTally>{a.atoms, tally}));
    }
};

struct SumFitBody {
    using Arguments = SumFit;
    static constexpr int sumCount = fitSums;
    static WAVEMD_DEVICE void run(int item, const SumFit& a, std::array<float, sumCount>& sums) {
        const FitLink<float> link = a.tables.links[item];
        gpu::addElements(sums, outer(SlottedAtoms<md::NoTally>{a.atoms, {}}.between(link.atoms), link.weight));
    }
    static WAVEMD_DEVICE gpu::Sum& sumAt(const SumFit& a, int k) { return a.sums[k]; }
};

struct SumEquationsBody {
    using Arguments = SumEquations;
    using SumValue = double;
    static constexpr int sumCount = equationSums;
    static WAVEMD_DEVICE void run(int item, const SumEquations& a, std::array<double, sumCount>& sums) {
        const auto row = [&](int k) {
            return Double3{a.sums[k].value(), a.sums[k + 1].value(), a.sums[k + 2].value()}.as<float>();
        };
        observeOrientation(a.tables, a.first + item, a.records, SlottedAtoms<md::NoTally>{a.atoms, {}},
                           Mat3<float>{row(0), row(3), row(6)}, sums);
    }
    static WAVEMD_DEVICE gpu::Sum& sumAt(const SumEquations& a, int k) {
        return a.sums[fitSums + a.experiment * equationSums + k];
    }
};

struct Orientations {
    using Arguments = AddOrientationRestraints;
    template <class AnyTally>
    static WAVEMD_DEVICE void add(int item, const Arguments& a, const AnyTally& tally) {
        const int first = fitSums + a.tables.orientations[item].experiment * equationSums;
        std::array<double, equationSums> sums{};
        WAVEMD_UNROLL
        for (int k = 0; k < equationSums; ++k) sums[k] = a.sums[first + k].value();
        tally.addEnergy(
            md::EnergyTerm::orientationRestraint,
            addOrientationRestraint(a.tables, item, SlottedAtoms<AnyTally>{a.atoms, tally}, solveEquations(sums)));
    }
};

const gpu::Registration<md::ForcesOnlyBody<Distances>> distanceForces("nmr.distances");
const gpu::Registration<md::WithTotalsBody<Distances>> distanceTotals("nmr.distances.totals");
const gpu::Registration<SumFitBody> sumFit("nmr.fit");
const gpu::Registration<SumEquationsBody> sumEquations("nmr.equations");
const gpu::Registration<md::ForcesOnlyBody<Orientations>> orientationForces("nmr.orientations");
const gpu::Registration<md::WithTotalsBody<Orientations>> orientationTotals("nmr.orientations.totals");

}  // namespace
}  // namespace wavemd::nmr
