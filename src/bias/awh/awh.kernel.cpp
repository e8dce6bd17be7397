#include "bias/awh/team_device.hpp"

namespace wavemd::awh {
namespace {

struct ApplyBiasesBody {
    using Arguments = ApplyBiases;
    static constexpr int blockSize = Weighing::mostParts;

    static WAVEMD_DEVICE void run(const gpu::Thread& thread, const ApplyBiases& a) {
        applyBiases(a, thread.inBlock(), thread.blockSize(), [&thread] { thread.syncBlock(); });
    }
};

const gpu::Registration<ApplyBiasesBody> applyBiasesKernel("awh.apply");

}  // namespace
}  // namespace wavemd::awh
