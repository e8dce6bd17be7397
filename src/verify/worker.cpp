#include "verify/worker.hpp"

#include <fmt/core.h>
#include <omp.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "base/error.hpp"

namespace wavemd::verify {
namespace {

struct Text {
    std::array<char, 2048> characters;

    void set(const std::string& text) { characters[text.copy(characters.data(), characters.size() - 1)] = 0; }
    std::string get() const { return characters.data(); }
};

[[noreturn]] void failCall(const char* action) {
    throw Error(fmt::format("Could not {} for the checks: {}.", action, std::strerror(errno)));
}

bool ring(int socket) { return send(socket, "!", 1, MSG_NOSIGNAL) == 1; }

bool hearRing(int socket) {
    char byte = 0;
    return TEMP_FAILURE_RETRY(recv(socket, &byte, 1, 0)) == 1;
}

}  // namespace

/// Memory that both processes see. A byte on a socket hands it from one to the other.
struct Worker::Mailbox {
    Progress progress;

    std::size_t check, kernels;
    std::array<Build, Progress::mostKernels> builds;
    int recorded;

    Text error;  // why nothing could be tested
    Text name, architecture, driver, busId;
    gpu::DeviceKind kind;
    int waveSize;

    Failure failure;
    Text detail, quantity;
    std::size_t element;
    double expected, found, tolerance;

    static Mailbox* create() {
        void* memory = mmap(nullptr, sizeof(Mailbox), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED) failCall("map memory");
        return new (memory) Mailbox{};
    }
    static void destroy(Mailbox* mailbox) { munmap(mailbox, sizeof(Mailbox)); }

    void put(const gpu::DeviceProperties& device) {
        name.set(device.name);
        architecture.set(device.architecture);
        driver.set(device.driver);
        kind = device.kind;
        waveSize = device.waveSize;
    }
    gpu::DeviceProperties device() const { return {kind, name.get(), architecture.get(), driver.get(), waveSize}; }

    void put(const Trial& trial) {
        if (trial.builds.size() > builds.size()) throw Error("There are too many kernels for the checks.");
        check = trial.check;
        kernels = trial.builds.size();
        std::ranges::copy(trial.builds, builds.begin());
        recorded = trial.recorded;
        progress.running = -1;
        progress.reached = {};
    }
    Trial trial() const { return {check, {builds.begin(), builds.begin() + kernels}, recorded}; }

    void put(const Outcome& outcome) {
        failure = outcome.failure;
        detail.set(outcome.detail);
        quantity.set(outcome.worst.quantity);
        element = outcome.worst.element;
        expected = outcome.worst.expected;
        found = outcome.worst.found;
        tolerance = outcome.worst.tolerance;
    }
    Outcome outcome() const { return {failure, detail.get(), {quantity.get(), element, expected, found, tolerance}}; }
};

Worker::Worker(const std::vector<Check>& checks, const Options& options)
    : checks_(checks), options_(options), mailbox_(Mailbox::create(), &Mailbox::destroy) {
    start();
}

Worker::~Worker() { stop(); }

std::string Worker::busId() const { return mailbox_->busId.get(); }

void Worker::start() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) failCall("open a socket pair");
    mailbox_->progress.running = -1;
    std::fflush(nullptr);
    child_ = fork();
    if (child_ < 0) failCall("start a process");
    close(ends[child_ == 0 ? 0 : 1]);
    if (child_ == 0) serve(ends[1]);
    socket_ = ends[0];
    const Answer answer = await();
    if (answer != Answer::given || !mailbox_->error.get().empty()) {
        const std::string end = stop();
        throw Error(answer == Answer::given
                        ? mailbox_->error.get()
                        : "The device did not open: " + (answer == Answer::died ? end : "it hung") + ".");
    }
    device_ = mailbox_->device();
}

void Worker::serve(int socket) noexcept {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const rlimit noCoreDumps{};
    setrlimit(RLIMIT_CORE, &noCoreDumps);
    omp_set_num_threads(1);  // the parent's OpenMP threads do not exist here
    try {
        TrialRunner runner(checks_, options_, mailbox_->progress);
        mailbox_->put(runner.device());
        mailbox_->busId.set(runner.busId());
        while (ring(socket) && hearRing(socket)) mailbox_->put(runner.run(mailbox_->trial()));
    } catch (const std::exception& error) {
        mailbox_->error.set(error.what());
        ring(socket);
    }
    _exit(0);
}

Worker::Answer Worker::await() {
    constexpr int pollMilliseconds = 50;
    constexpr double hostSeconds = 120;  // between launches: opening the device, set-up and the reference
    const Progress& progress = mailbox_->progress;
    std::uint64_t launches = progress.launches;
    int running = progress.running;
    // Counted in polls, so that a node that is suspended or starved does not look like a hang.
    for (double quiet = 0; quiet < (running >= 0 ? timeoutFor(options_, device_) : hostSeconds);) {
        pollfd watched{socket_, POLLIN, 0};
        if (poll(&watched, 1, pollMilliseconds) > 0) return hearRing(socket_) ? Answer::given : Answer::died;
        const bool moved = launches != progress.launches || running != progress.running;
        launches = progress.launches;
        running = progress.running;
        quiet = moved ? 0 : quiet + 1e-3 * pollMilliseconds;
    }
    return Answer::silent;
}

std::string Worker::stop() {
    if (child_ <= 0) return {};
    kill(child_, SIGKILL);
    close(socket_);
    // A process that is stuck in the driver may never end, so it is not waited for without a limit.
    constexpr int mostMilliseconds = 10000;
    int status = 0;
    for (int waited = 0; waited < mostMilliseconds && waitpid(child_, &status, WNOHANG) == 0; ++waited) usleep(1000);
    child_ = 0;
    return WIFSIGNALED(status)
               ? fmt::format("the process died of signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)))
               : fmt::format("the process ended with code {}", WEXITSTATUS(status));
}

Outcome Worker::run(const Trial& trial) {
    if (child_ == 0) start();
    mailbox_->put(trial);
    const Answer answer = ring(socket_) ? await() : Answer::died;
    if (const std::string error = mailbox_->error.get(); !error.empty()) throw Error(error);

    const Progress& progress = mailbox_->progress;
    Outcome outcome = mailbox_->outcome();
    const int running = progress.running;
    if (answer == Answer::died) outcome = {Failure::fault, stop()};
    if (answer == Answer::silent) outcome = {Failure::hang, "there was no progress within the time-out"};
    outcome.running = running;
    outcome.reached.assign(progress.reached.begin(), progress.reached.begin() + std::ssize(trial.builds));
    // After an error a GPU may fail every later call. Wrong values alone leave it usable.
    if (!outcome.passed() && outcome.worst.quantity.empty()) stop();
    return outcome;
}

}  // namespace wavemd::verify
