#include "gpu/kernel.hpp"
#include "md/atoms/atoms_device.hpp"
#include "md/update/coupling/coupler.hpp"
#include "md/update/coupling/device_coupling.hpp"

namespace wavemd::md {
namespace {

struct DeviceSums {
    gpu::DeviceSpan<gpu::Sum> measures;
    gpu::DeviceSpan<gpu::Sum> totals;

    WAVEMD_DEVICE double take(int index) const {
        const double value = measures[index].value();
        measures[index] = {};
        return value;
    }
    WAVEMD_DEVICE double forceVirial(int element) const { return totals[TotalIndex::virial(0, element)].value(); }
};

struct CoupleBody {
    using Arguments = Couple;
    static constexpr bool startsEarly = true;
    static constexpr int blockSize = 64;

    static WAVEMD_DEVICE void run(int /*item*/, const Couple& a) {
        CouplingPlan plan = a.plan;
        plan.step += a.atoms.step[0];
        const CouplingView& view = a.coupling;
        CouplingState<float> state = view.state[0];
        const Mat3<float> before = state.box;
        Coupler<float, gpu::DeviceSpan, DeviceSums>{
            a.parameters, state, view.baths, view.motions, a.annealingPoints, {view.measures, a.atoms.totals}}
            .run(plan);
        if (plan.scalesBox || plan.reducesBox || plan.deformsBox) {
            const double width = shortestWidth(state.box.as<double>(), a.parameters.periodicAxes);
            if (width >= 2 * a.parameters.cutOff) {
                a.atoms.cell[0].set(state.box.as<double>(), a.parameters.periodicAxes);
            } else {
                // The steps until the host hears of this must be harmless, so the box stays as it is.
                raiseFaultAt(a.atoms, plan.step, FaultKind::boxTooSmall, {},
                             {static_cast<float>(width), static_cast<float>(a.parameters.cutOff)});
                state.box = before;
                state.strain = {};
                state.velocityStrain = {};
            }
        }
        view.state[0] = state;
    }
};

const gpu::Registration<CoupleBody> couple("coupling");

}  // namespace
}  // namespace wavemd::md
