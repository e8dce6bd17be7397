#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/cpt.hpp"
#include "io/energy_columns.hpp"
#include "md/bias/bias.hpp"
#include "modules/learner.hpp"

namespace wavemd::modules {

/// A .xvg file that a module may write.
struct FileKind {
    std::string_view stem;  // of its default name; the module calls it by this
    std::string_view flag;  // the one that names it
    std::string_view help;
    std::string_view suffix;        // not empty: the flag names another file, and this is added to that name
    std::string_view companionKey;  // not empty: GROMACS does not know the file, so only the companion lists it
};

struct FileText {
    std::string_view stem;
    std::string text;
};

/// Output that a module has handed over. The writer's thread turns it into text, while the module is alive.
using Records = std::vector<std::function<std::vector<FileText>()>>;

/// What modules write to a checkpoint, and find in one.
struct Saved {
    io::Checkpoint checkpoint;                    // GROMACS's entries; it holds no atoms
    std::map<std::string, std::string> sections;  // the companion's, by Module::name()
};

/// A feature that joins the step, with its own forces, energy terms, files, checkpoint section and exchange state.
/// `state` is always its entry in RunState::biases. The writer's thread may call the const functions.
class Module {
public:
    virtual ~Module() = default;

    virtual std::string name() const = 0;
    virtual md::Bias& bias() = 0;
    virtual Learner* learner() { return nullptr; }
    /// Lines for the log.
    virtual std::vector<std::string> describe() const = 0;
    virtual std::vector<io::NamedTerm> energyTerms() const { return {}; }
    virtual std::vector<io::Observable> observables() const { return {}; }
    /// Its part of an energy frame, for the intervals that divide `count`.
    virtual std::vector<io::FrameBlock> blocks(std::int64_t /*count*/, const md::EnergySample& /*sample*/) const {
        return {};
    }
    /// Whether it feeds energy to the system, so that none is conserved.
    virtual bool doesWork() const { return false; }

    /// Whether it asks for the run to end as complete.
    virtual bool wantsToStop() const { return false; }

    /// The files that this input has it write, each with its header for a value of -xvg.
    virtual std::vector<FileText> headers(std::string_view /*plotFormat*/) const { return {}; }
    /// Waits for the device, and fetches all output so far.
    virtual void flush() {}
    /// Adds the output that has reached the host and comes before `step`. It never waits.
    virtual void takeRecords(std::int64_t /*step*/, Records& /*to*/) {}
    /// The next forces are those of a rerun's frame at this time in ps.
    virtual void rerunAt(double /*time*/) {}

    virtual void save(std::int64_t step, std::span<const double> state, Saved& to) const = 0;

    /// The setting that rules out -replex, or null.
    virtual const char* obstacleToExchange() const { return nullptr; }
    /// The part of the state that belongs to the positions, and goes with them to another simulation.
    virtual std::vector<double> exchangeState(std::span<const double> /*state*/) const { return {}; }
    /// Takes that, or nothing, for the positions that come next.
    virtual void adopt(std::span<const double> /*exchanged*/) {}
    /// Equal bytes mean equal potentials.
    virtual std::string potentialParcel() const { return {}; }
    /// The same for constraints, which replicas must share. It is empty without any.
    virtual std::string constraintParcel() const { return {}; }
};

}  // namespace wavemd::modules
