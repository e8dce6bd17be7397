#include "md/step/kept_step.hpp"

#include "gpu/kernel.hpp"

namespace wavemd::md {
namespace {

struct KeepPartsBody {
    using Arguments = KeepParts;

    static WAVEMD_DEVICE void run(int item, const KeepParts& a) {
        if (a.fault[0].outrun != 0 || a.fault[0].kind != FaultKind::none) return;
        for (std::size_t index = 0; index < a.parts.size(); ++index) {
            const KeptPart part = a.parts[index];
            for (std::size_t word = item; word < part.live.size(); word += a.items)
                a.copy[part.firstWord + word] = part.live[word];
        }
    }
};

const gpu::Registration<KeepPartsBody> keepParts("step.keep");

}  // namespace
}  // namespace wavemd::md
