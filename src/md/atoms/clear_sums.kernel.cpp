#include "md/atoms/clear_sums.hpp"

#include "gpu/kernel.hpp"

namespace wavemd::md {
namespace {

struct ClearSumsBody {
    using Arguments = ClearSums;
    static WAVEMD_DEVICE void run(int item, const ClearSums& a) { a.sums[item] = {}; }
};

const gpu::Registration<ClearSumsBody> clear("sums.clear");

}  // namespace
}  // namespace wavemd::md
