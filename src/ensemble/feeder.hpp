#pragma once

#include <memory>
#include <vector>

#include "ensemble/outcomes.hpp"
#include "gpu/convoy/convoys.hpp"
#include "run/run.hpp"

namespace wavemd::ensemble {

/// Feeds several runs to one device from one thread, a slice at a time. They share their launches.
class Feeder {
public:
    /// Independent runs wait in a queue while memory or open files are short, and one that fails leaves the others
    /// alone. Coupled runs all start at once, and the failure of one is thrown.
    Feeder(std::vector<std::unique_ptr<run::Run>> runs, const run::RunContext& context, bool coupled);

    /// Starts as many runs as fit.
    void admit();
    /// Goes on until every run has ended or paused. Returns whether any is paused.
    bool feed();
    /// Ends all runs that are under way.
    void failAll(const std::string& message);

    gpu::Convoys& convoys() { return convoys_; }
    const std::vector<MemberOutcome>& outcomes() const { return outcomes_; }

private:
    void announceQueue(const char* cause);
    void giveSlice(std::size_t member);
    void failMember(std::size_t member);
    void retire(std::size_t member);

    gpu::Convoys convoys_;
    std::vector<std::unique_ptr<run::Run>> runs_;  // null once ended
    const run::RunContext& context_;
    bool coupled_;
    std::vector<MemberOutcome> outcomes_;
    std::size_t admitted_ = 0;  // the queue starts here
    std::size_t underWay_ = 0;
    bool queueAnnounced_ = false;
};

}  // namespace wavemd::ensemble
