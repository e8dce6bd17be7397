#include "comm/ranks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "base/stopwatch.hpp"

#ifdef WAVEMD_MPI
#include <mpi.h>
#if __has_include(<mpi-ext.h>) && defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

#include <chrono>
#include <cstring>
#include <limits>
#include <thread>
#endif

namespace wavemd::comm {
namespace {

long numberIn(const char* variable, long otherwise) {
    const char* value = std::getenv(variable);
    return value != nullptr ? std::strtol(value, nullptr, 10) : otherwise;
}

/// 0 if a launcher has started this task and does not say among how many.
long launchedTasks() {
    for (const char* variable : launcherVariables) {
        if (const long count = numberIn(variable, 0); count > 0) return count;
    }
    return std::ranges::any_of(joinerVariables, [](const char* name) { return std::getenv(name) != nullptr; }) ? 0 : 1;
}

}  // namespace

Ranks::Ranks(std::nullptr_t) {}

const Ranks& Ranks::alone() {
    static const Ranks one(nullptr);
    return one;
}

void Ranks::requireJoined() const {
    if (!whyApart_.empty()) throw Error(whyApart_);
}

std::vector<std::string> Ranks::gather(const std::string& bytes) const {
    return route(std::vector<std::string>(count_, bytes));
}

#ifdef WAVEMD_MPI

namespace {

constexpr std::chrono::microseconds longestNap(2000);
constexpr int collectTag = 1, stepTag = 2;
constexpr std::size_t longestMessage = std::size_t{1} << 30;

/// MPI's own wait spins, which would take the core from a rank or a writer that still has work.
void awaitRequests(std::vector<MPI_Request>& requests, bool sleeps = true) {
    std::chrono::microseconds nap(20);
    for (int done = 0; done == 0; nap = std::min(nap + nap / 8, longestNap)) {
        MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE);
        if (done == 0) sleeps ? std::this_thread::sleep_for(nap) : std::this_thread::yield();
    }
    requests.clear();
}

/// One of the MPI's own boolean settings, if it has that one.
[[maybe_unused]] std::optional<bool> mpiSetting(const char* name) {
    std::optional<bool> value;
    int threadLevel = 0, index = 0, count = 0;
    MPI_T_cvar_handle handle{};
    if (MPI_T_init_thread(MPI_THREAD_SINGLE, &threadLevel) != MPI_SUCCESS) return value;
    if (MPI_T_cvar_get_index(name, &index) == MPI_SUCCESS &&
        MPI_T_cvar_handle_alloc(index, nullptr, &handle, &count) == MPI_SUCCESS) {
        if (int word = 0; MPI_T_cvar_read(handle, &word) == MPI_SUCCESS) value = word != 0;
        MPI_T_cvar_handle_free(&handle);
    }
    MPI_T_finalize();
    return value;
}

void broadcastOver(MPI_Comm ranks, std::string& bytes) {
    // Most are short, and travel with their size.
    struct Head {
        std::size_t size;
        std::array<char, 248> start;
    } head{bytes.size(), {}};
    const std::size_t inHead = head.start.size();
    bytes.copy(head.start.data(), inHead);
    std::vector<MPI_Request> requests;
    MPI_Ibcast(&head, sizeof(head), MPI_BYTE, 0, ranks, &requests.emplace_back());
    awaitRequests(requests, false);
    bytes.resize(head.size);
    std::copy_n(head.start.data(), std::min(inHead, head.size), bytes.data());
    for (std::size_t first = inHead; first < head.size; first += longestMessage) {
        MPI_Ibcast(&bytes[first], static_cast<int>(std::min(longestMessage, head.size - first)), MPI_BYTE, 0, ranks,
                   &requests.emplace_back());
        awaitRequests(requests, false);
    }
}

}  // namespace

struct Ranks::Link {
    MPI_Comm ranks = MPI_COMM_WORLD;
    std::vector<MPI_Request> messages;
};

Ranks::Ranks() {
    const long launched = launchedTasks();
    if (launched == 1) return;
    // Open MPI ends a process that srun has started without a way to join.
    if (std::ranges::any_of(joinerVariables, [](const char* name) { return std::getenv(name) != nullptr; })) {
        int threadSupport = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threadSupport);
        link_ = std::make_unique<Link>();
        MPI_Comm_rank(MPI_COMM_WORLD, &index_);
        MPI_Comm_size(MPI_COMM_WORLD, &count_);
        MPI_Comm node = MPI_COMM_NULL;
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, index_, MPI_INFO_NULL, &node);
        MPI_Comm_rank(node, &indexOnNode_);
        MPI_Comm_size(node, &countOnNode_);
        MPI_Comm_free(&node);
    }
    if (count_ >= launched) return;
    indexOnNode_ = static_cast<int>(std::max(numberIn("SLURM_LOCALID", 0), 0L));
    whyApart_ = fmt::format(
        "The launcher started {} tasks, but MPI has joined {}. Use this MPI's own mpirun, or give srun the --mpi that "
        "your site's MPI needs: srun --mpi=list shows the choices.",
        launched, count_);
}

Ranks::Ranks(const Ranks& all, int colour) : indexOnNode_(all.indexOnNode_), countOnNode_(all.countOnNode_) {
    if (all.count_ == 1) return;
    link_ = std::make_unique<Link>();
    MPI_Comm_split(all.link_->ranks, colour, all.index_, &link_->ranks);
    MPI_Comm_rank(link_->ranks, &index_);
    MPI_Comm_size(link_->ranks, &count_);
}

Ranks::~Ranks() {
    if (link_ && link_->ranks == MPI_COMM_WORLD) MPI_Finalize();  // which also frees the others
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
    MPI_Ialltoall(sizesOut.data(), 1, MPI_INT, sizesIn.data(), 1, MPI_INT, link_->ranks, requests.data());
    awaitRequests(requests);

    std::vector<std::string> received(count_);
    for (int rank = 0; rank < count_; ++rank) {
        received[rank].resize(sizesIn[rank]);
        if (sizesIn[rank] > 0) {
            MPI_Irecv(received[rank].data(), sizesIn[rank], MPI_BYTE, rank, 0, link_->ranks, &requests.emplace_back());
        }
        if (sizesOut[rank] > 0) {
            MPI_Isend(parcels[rank].data(), sizesOut[rank], MPI_BYTE, rank, 0, link_->ranks, &requests.emplace_back());
        }
    }
    awaitRequests(requests);
    return received;
}

std::vector<std::optional<std::string>> Ranks::collect(const std::string& bytes, double mostSeconds) const {
    if (count_ == 1) return {bytes};
    if (index_ != 0) {
        std::vector<MPI_Request> requests(1);
        MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, 0, collectTag, link_->ranks, requests.data());
        awaitRequests(requests);
        return {};
    }
    std::vector<std::optional<std::string>> answers(count_);
    answers[0] = bytes;
    const Stopwatch waiting;
    for (int missing = count_ - 1; missing > 0 && waiting.wallSeconds() < mostSeconds;) {
        int arrived = 0;
        MPI_Status status{};
        MPI_Iprobe(MPI_ANY_SOURCE, collectTag, link_->ranks, &arrived, &status);
        if (arrived == 0) {
            std::this_thread::sleep_for(longestNap);
            continue;
        }
        int size = 0;
        MPI_Get_count(&status, MPI_BYTE, &size);
        std::string& answer = answers[status.MPI_SOURCE].emplace(size, '\0');
        MPI_Recv(answer.data(), size, MPI_BYTE, status.MPI_SOURCE, collectTag, link_->ranks, MPI_STATUS_IGNORE);
        --missing;
    }
    return answers;
}

void Ranks::broadcast(std::string& bytes) const {
    if (count_ > 1) inRound({Round::Kind::broadcast}, [&] { broadcastOver(link_->ranks, bytes); });
}

void Ranks::sum(std::span<std::int64_t> values) const {
    if (count_ == 1) return;
    inRound({Round::Kind::sum}, [&] {
        std::vector<MPI_Request> requests(1);
        MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T, MPI_SUM, link_->ranks,
                       requests.data());
        awaitRequests(requests, false);
    });
}

void Ranks::startMessages(std::span<const Packet> sends, std::span<const Packet> receipts) const {
    const auto post = [&](const Packet& packet, const auto& start) {
        for (std::size_t first = 0; first < packet.size; first += longestMessage) {
            start(static_cast<char*>(packet.bytes) + first,
                  static_cast<int>(std::min(longestMessage, packet.size - first)), MPI_BYTE, packet.rank, stepTag,
                  link_->ranks, &link_->messages.emplace_back());
        }
    };
    for (const Packet& packet : receipts) post(packet, MPI_Irecv);
    for (const Packet& packet : sends) post(packet, MPI_Isend);
}

void Ranks::finishMessages() const {
    if (count_ > 1) awaitRequests(link_->messages, false);
}

bool Ranks::takesMemoryOf(const std::string& platform) const {
    [[maybe_unused]] const bool cuda = platform == "CUDA";
    int takes = 0;
    if (!link_ || std::getenv("GMX_DISABLE_DIRECT_GPU_COMM") != nullptr) return false;
#if defined(CRAY_MPICH_VERSION)
    takes = static_cast<int>(numberIn("MPICH_GPU_SUPPORT_ENABLED", 0));
#elif defined(MPIX_GPU_SUPPORT_HIP)
    MPIX_GPU_query_support(cuda ? MPIX_GPU_SUPPORT_CUDA : MPIX_GPU_SUPPORT_HIP, &takes);
#endif
#ifdef OMPI_HAVE_MPI_EXT_CUDA
    // Open MPI 4 answers for its build, even where the setting turns CUDA off, as conda-forge's does.
    if (cuda)
        takes = static_cast<int>(MPIX_Query_cuda_support() != 0 && mpiSetting("opal_cuda_support").value_or(true));
#endif
#ifdef OMPI_HAVE_MPI_EXT_ROCM
    if (!cuda) takes = MPIX_Query_rocm_support();
#endif
    return takes != 0;
}

void Ranks::abortAll(int exitCode) const {
    if (count_ > 1) MPI_Abort(MPI_COMM_WORLD, exitCode);
}

#else

struct Ranks::Link {};

Ranks::Ranks() {
    if (const long launched = launchedTasks(); launched > 1) {
        indexOnNode_ = static_cast<int>(std::max(numberIn("SLURM_LOCALID", 0), 0L));
        whyApart_ = fmt::format(
            "{} ranks were started, but this wavemd was built without MPI. Start one, or build with -DWAVEMD_MPI=ON.",
            launched);
    }
}

Ranks::Ranks(const Ranks& all, int /*colour*/) : indexOnNode_(all.indexOnNode_) {}
Ranks::~Ranks() = default;

std::vector<std::string> Ranks::route(const std::vector<std::string>& parcels) const { return parcels; }

std::vector<std::optional<std::string>> Ranks::collect(const std::string& bytes, double /*mostSeconds*/) const {
    return {bytes};
}

void Ranks::broadcast(std::string& /*bytes*/) const {}
void Ranks::sum(std::span<std::int64_t> /*values*/) const {}
void Ranks::startMessages(std::span<const Packet> /*sends*/, std::span<const Packet> /*receipts*/) const {}
void Ranks::finishMessages() const {}
bool Ranks::takesMemoryOf(const std::string& /*platform*/) const { return false; }
void Ranks::abortAll(int /*exitCode*/) const {}

#endif

}  // namespace wavemd::comm
