#pragma once

#include "ensemble/lockstep.hpp"

namespace wavemd::ensemble {

/// Tells each job with how many it shares each subject. Returns the intervals of their meetings, which are none if no
/// two share anything. Throws on every rank if they cannot share.
std::vector<int> agreeOnSharing(std::vector<run::Job>& jobs, const run::Options& options, const comm::Ranks& ranks);

/// Simulations that add up what their modules have learnt, such as the walkers of AWH.
class Walkers final : public Lockstep {
public:
    Walkers(std::vector<run::DynamicsRun*> runs, gpu::Convoys& convoys, std::vector<int> intervals,
            const comm::Ranks& ranks);

private:
    bool prepare(std::size_t run, std::int64_t step) override;
    void confer(std::int64_t step) override;
    void planNextMeeting(std::int64_t earliestStep) override;

    std::vector<int> intervals_;
    std::vector<modules::Offers> offers_;  // of each run
};

}  // namespace wavemd::ensemble
