#include "comm/ranks.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "base/error.hpp"
#include "base/stopwatch.hpp"

#ifdef WAVEMD_MPI
#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <thread>
#endif

namespace wavemd::comm {
namespace {

long launchedRanks() {
    for (const char* variable : launcherVariables) {
        if (const char* value = std::getenv(variable)) return std::strtol(value, nullptr, 10);
    }
    return 1;
}

}  // namespace

std::vector<std::string> Ranks::gather(const std::string& bytes) const {
    return route(std::vector<std::string>(count_, bytes));
}

#ifdef WAVEMD_MPI

namespace {

constexpr std::chrono::microseconds longestNap(2000);

/// MPI's own wait spins, which would take the core from a rank or a writer that still has work.
void awaitRequests(std::vector<MPI_Request>& requests) {
    std::chrono::microseconds nap(20);
    for (int done = 0; done == 0; nap = std::min(nap + nap / 8, longestNap)) {
        MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE);
        if (done == 0) std::this_thread::sleep_for(nap);
    }
    requests.clear();
}

}  // namespace

Ranks::Ranks() {
    const long launched = launchedRanks();
    if (launched <= 1) return;
    int threadSupport = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threadSupport);
    MPI_Comm_rank(MPI_COMM_WORLD, &index_);
    MPI_Comm_size(MPI_COMM_WORLD, &count_);
    if (count_ != launched) {
        MPI_Finalize();
        throw Error(fmt::format("The launcher started {} tasks, but MPI has joined {}. Use mpirun or srun --mpi=pmix.",
                                launched, count_));
    }
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, index_, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &indexOnNode_);
    MPI_Comm_size(node, &countOnNode_);
    MPI_Comm_free(&node);
}

Ranks::~Ranks() {
    if (count_ > 1) MPI_Finalize();
}

std::vector<std::string> Ranks::route(const std::vector<std::string>& parcels) const {
    if (count_ == 1) return parcels;
    std::vector<int> sizesOut;
    for (const std::string& parcel : parcels) {
        if (parcel.size() > std::numeric_limits<int>::max()) throw Error("A message between ranks exceeds 2 GiB.");
        sizesOut.push_back(static_cast<int>(parcel.size()));
    }
    std::vector<int> sizesIn(count_);
    std::vector<MPI_Request> requests(1);
    MPI_Ialltoall(sizesOut.data(), 1, MPI_INT, sizesIn.data(), 1, MPI_INT, MPI_COMM_WORLD, requests.data());
    awaitRequests(requests);

    std::vector<std::string> received(count_);
    for (int rank = 0; rank < count_; ++rank) {
        received[rank].resize(sizesIn[rank]);
        if (sizesIn[rank] > 0) {
            MPI_Irecv(received[rank].data(), sizesIn[rank], MPI_BYTE, rank, 0, MPI_COMM_WORLD,
                      &requests.emplace_back());
        }
        if (sizesOut[rank] > 0) {
            MPI_Isend(parcels[rank].data(), sizesOut[rank], MPI_BYTE, rank, 0, MPI_COMM_WORLD,
                      &requests.emplace_back());
        }
    }
    awaitRequests(requests);
    return received;
}

std::vector<std::optional<std::string>> Ranks::collect(const std::string& bytes, double mostSeconds) const {
    constexpr int collectTag = 1;
    if (index_ != 0) {
        std::vector<MPI_Request> requests(1);
        MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, 0, collectTag, MPI_COMM_WORLD,
                  requests.data());
        awaitRequests(requests);
        return {};
    }
    std::vector<std::optional<std::string>> answers(count_);
    answers[0] = bytes;
    const Stopwatch waiting;
    for (int missing = count_ - 1; missing > 0 && waiting.wallSeconds() < mostSeconds;) {
        int arrived = 0;
        MPI_Status status{};
        MPI_Iprobe(MPI_ANY_SOURCE, collectTag, MPI_COMM_WORLD, &arrived, &status);
        if (arrived == 0) {
            std::this_thread::sleep_for(longestNap);
            continue;
        }
        int size = 0;
        MPI_Get_count(&status, MPI_BYTE, &size);
        std::string& answer = answers[status.MPI_SOURCE].emplace(size, '\0');
        MPI_Recv(answer.data(), size, MPI_BYTE, status.MPI_SOURCE, collectTag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        --missing;
    }
    return answers;
}

void Ranks::abortAll(int exitCode) const {
    if (count_ > 1) MPI_Abort(MPI_COMM_WORLD, exitCode);
}

#else

Ranks::Ranks() {
    if (const long launched = launchedRanks(); launched > 1) {
        throw Error(
            fmt::format("{} ranks were started, but this wavemd was built without MPI. Start one, or build "
                        "with -DWAVEMD_MPI=ON.",
                        launched));
    }
}

Ranks::~Ranks() = default;

std::vector<std::string> Ranks::route(const std::vector<std::string>& parcels) const { return parcels; }

std::vector<std::optional<std::string>> Ranks::collect(const std::string& bytes, double /*mostSeconds*/) const {
    return {bytes};
}

void Ranks::abortAll(int /*exitCode*/) const {}

#endif

}  // namespace wavemd::comm
