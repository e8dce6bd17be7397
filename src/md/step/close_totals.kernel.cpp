#include "md/step/close_totals.hpp"

#include "gpu/kernel.hpp"

namespace wavemd::md {
namespace {

struct CloseTotalsBody {
    using Arguments = CloseTotals;

    static WAVEMD_DEVICE void run(int item, const CloseTotals& a) {
        a.closed[item] = a.open[item];
        a.open[item] = {};
        if (item == 0) a.closedFault[0] = a.fault[0];
    }
};

const gpu::Registration<CloseTotalsBody> closeTotals("step.close");

}  // namespace
}  // namespace wavemd::md
