#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace wavemd::comm {

/// Where mpirun, Hydra and srun put the number of ranks.
inline constexpr std::array launcherVariables{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};

/// The processes that a launcher such as mpirun or srun has started together. Without a launcher there is one, and MPI
/// is never initialised. Every rank must make the same sequence of calls to gather() and route().
class Ranks {
public:
    /// Throws an Error if several ranks were launched and the build has no MPI.
    Ranks();
    Ranks(const Ranks&) = delete;
    Ranks& operator=(const Ranks&) = delete;
    ~Ranks();

    int index() const { return index_; }
    int count() const { return count_; }
    int indexOnNode() const { return indexOnNode_; }
    int countOnNode() const { return countOnNode_; }

    /// Gives every rank the bytes of all, in the order of the ranks.
    std::vector<std::string> gather(const std::string& bytes) const;

    /// Sends `parcels[r]` to rank r, and returns what each rank has sent to this one.
    std::vector<std::string> route(const std::vector<std::string>& parcels) const;

    /// Gives rank 0 the bytes of each rank that answers in time. The others get nothing.
    std::vector<std::optional<std::string>> collect(const std::string& bytes, double mostSeconds) const;

    /// Ends all ranks at once. With one rank it does nothing.
    void abortAll(int exitCode) const;

private:
    int index_ = 0;
    int count_ = 1;
    int indexOnNode_ = 0;
    int countOnNode_ = 1;
};

}  // namespace wavemd::comm
