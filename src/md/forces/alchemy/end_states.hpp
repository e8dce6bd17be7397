#pragma once

#include <deque>

#include "md/forces/alchemy/alchemy_kernels.hpp"
#include "md/forces/long_range.hpp"

namespace wavemd::md {

/// The long-range terms of `coulomb` or of `vdw`, which are linear in it, apart from the ChargeMesh. The plain kernels
/// compute each end on atoms of its own, and the results are mixed. Ends that do not differ are computed once.
class EndStates {
public:
    EndStates(gpu::Stream& stream, const System& system, const Atoms& atoms, Lambda lambda,
              gpu::DeviceSpan<const AtomEnds> endsOfSlots);

    /// Must follow each search.
    void onNewSlots(gpu::Stream& stream);
    void addForces(gpu::Stream& stream, bool totals);

private:
    struct End {
        End(gpu::Stream& stream, const System& system, const Atoms& lead)
            : atoms(stream, system, lead), terms(stream, system, atoms, atoms, false) {}

        Atoms atoms;
        LongRange terms;
    };

    std::deque<End> ends_;
    CopyToEnds copy_{};
    MixEnds mix_{};
    int weightless_ = -1;  // the end that adds no force throughout the run
};

}  // namespace wavemd::md
