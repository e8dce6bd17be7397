#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace wavemd::comm {

/// Where mpirun, Hydra, srun and Flux put the number of tasks.
inline constexpr std::array launcherVariables{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS",
                                              "FLUX_JOB_SIZE"};
/// A launcher that can join its tasks through MPI sets one of these.
inline constexpr std::array joinerVariables{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK",    "PMI_SIZE", "PMI_RANK",
                                            "PALS_RANKID",          "FLUX_JOB_SIZE"};

/// Bytes on their way to or from another rank. Messages between two ranks keep their order.
struct Packet {
    int rank;
    void* bytes;
    std::size_t size;
};

/// One meeting of all ranks in the steps of a simulation.
struct Round {
    enum class Kind : std::uint8_t { messages, broadcast, sum };

    Kind kind = Kind::messages;
    std::span<const Packet> sends;
    bool isAside = false;  // other streams of the device work on meanwhile
};

/// For measurements. It gets each round, and must call `meet`.
using RoundWatcher = std::function<void(const Round& round, const std::function<void()>& meet)>;

/// The processes that MPI has joined, or some of them. Without a launcher there is one, and MPI is never initialised.
/// Every rank must make the same sequence of the calls that involve all.
class Ranks {
public:
    /// Those of the launcher.
    Ranks();
    /// Those of `all` that name the same colour.
    Ranks(const Ranks& all, int colour);
    /// This process alone.
    static const Ranks& alone();
    Ranks(const Ranks&) = delete;
    Ranks& operator=(const Ranks&) = delete;
    ~Ranks();

    int index() const { return index_; }
    int count() const { return count_; }
    int indexOnNode() const { return indexOnNode_; }
    int countOnNode() const { return countOnNode_; }
    /// Empty, or why the launcher's tasks are not joined, and what to do about it.
    const std::string& whyApart() const { return whyApart_; }
    /// Throws an Error with that.
    void requireJoined() const;

    /// Gives every rank the bytes of all, in the order of the ranks.
    std::vector<std::string> gather(const std::string& bytes) const;
    /// Sends `parcels[r]` to rank r, and returns what each rank has sent to this one.
    std::vector<std::string> route(const std::vector<std::string>& parcels) const;
    /// Gives rank 0 the bytes of each rank that answers in time. The others get nothing.
    std::vector<std::optional<std::string>> collect(const std::string& bytes, double mostSeconds) const;

    // These are for the steps of one simulation, so they do not sleep while they wait.
    /// From rank 0.
    void broadcast(std::string& bytes) const;
    void sum(std::span<std::int64_t> values) const;
    /// Starts messages to and from other ranks. finishMessages() waits for all that have been started.
    void startMessages(std::span<const Packet> sends, std::span<const Packet> receipts) const;
    void finishMessages() const;
    void inRound(const Round& round, const std::function<void()>& meet) const {
        watcher_ ? watcher_(round, meet) : meet();
    }
    void watchRounds(RoundWatcher watcher) { watcher_ = std::move(watcher); }
    /// Whether the MPI takes the memory of GPUs of a platform, "CUDA" or "HIP".
    bool takesMemoryOf(const std::string& platform) const;

    /// Ends all of the launcher's ranks at once, unless this one works alone.
    void abortAll(int exitCode) const;

private:
    struct Link;
    explicit Ranks(std::nullptr_t);

    std::unique_ptr<Link> link_;  // null for one rank
    int index_ = 0;
    int count_ = 1;
    int indexOnNode_ = 0;
    int countOnNode_ = 1;
    std::string whyApart_;
    RoundWatcher watcher_;
};

}  // namespace wavemd::comm
