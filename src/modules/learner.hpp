#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/edr.hpp"
#include "md/model/energy_sample.hpp"

namespace wavemd::modules {

/// Lists of numbers by the name of what they describe. Simulations with the same name add theirs up.
using Offers = std::map<std::string, std::vector<std::vector<double>>>;

/// What a simulation has in common with others of its batch.
struct Sharing {
    std::map<std::string, std::string> subjects;  // the names of its offers, with bytes that must agree
    std::vector<int> intervals;                   // it makes offers after the multiples of these; 0 is never
};

struct Lesson {
    std::vector<io::FrameBlock> blocks;  // for the step's energy frame
    std::string log;
    std::optional<int> lambdaState;  // of the next step
    bool changesBias = false;
};

/// The part of a module that works on the host between two steps. The first of them is finished by then.
class Learner {
public:
    virtual ~Learner() = default;

    virtual bool learnsAfter(std::int64_t step) const = 0;
    virtual Sharing sharing() const = 0;
    /// `energies` are the step's, which it has if lambda is steered.
    virtual Offers offer(std::int64_t step, const std::optional<md::EnergySample>& energies) = 0;
    /// Follows offer(), with the sums of all simulations.
    virtual Lesson learn(std::int64_t step, const Offers& sums) = 0;
};

}  // namespace wavemd::modules
