#include "bias/awh/team_device.hpp"

namespace wavemd::awh {
namespace {

void applyBiasesOnCpu(const ApplyBiases& a) {
    applyBiases(a, 0, 1, [] {});
}

const gpu::CpuTwin<ApplyBiases> applyBiasesTwin(&applyBiasesOnCpu);

}  // namespace
}  // namespace wavemd::awh
