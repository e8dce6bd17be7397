#include "bench/subprocess.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>

#include "base/error.hpp"
#include "base/stopwatch.hpp"
#include "comm/ranks.hpp"
#include "io/safe_files.hpp"

namespace wavemd::bench {
namespace {

class ScratchFolder {
public:
    ScratchFolder() : path_(std::filesystem::temp_directory_path() / "wavemd-XXXXXX") {
        if (mkdtemp(path_.data()) != nullptr) return;
        throw Error(fmt::format("Cannot create {}: {}.", path_, std::generic_category().message(errno)));
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder() {
        std::error_code unused;
        std::filesystem::remove_all(path_, unused);
    }

    std::string file(const char* name) const { return path_ + '/' + name; }

private:
    std::string path_;
};

std::vector<char*> environmentWithoutLauncher() {
    std::vector<char*> variables;
    for (char** variable = environ; *variable != nullptr; ++variable) {
        const std::string_view text = *variable;
        const std::string_view name = text.substr(0, text.find('='));
        if (std::ranges::count(comm::launcherVariables, name) + std::ranges::count(comm::joinerVariables, name) == 0)
            variables.push_back(*variable);
    }
    variables.push_back(nullptr);
    return variables;
}

pid_t spawnSelf(std::vector<std::string> words, const std::string& outputPath) {
    const std::string program = std::filesystem::read_symlink("/proc/self/exe");
    words.insert(words.begin(), program);
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    posix_spawn_file_actions_t actions{};
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, outputPath.c_str(), O_WRONLY | O_CREAT,
                                     S_IRUSR | S_IWUSR);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    posix_spawnattr_t attributes{};
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);  // so that its own children can be ended with it
    pid_t child = 0;
    const int failure = posix_spawn(&child, program.c_str(), &actions, &attributes, arguments.data(),
                                    environmentWithoutLauncher().data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0)
        throw Error(fmt::format("Cannot start {}: {}.", program, std::generic_category().message(failure)));
    return child;
}

/// A process that is stuck in a driver may outlive SIGKILL, so nothing waits for it after that.
std::optional<int> awaitExit(pid_t child, double mostSeconds) {
    constexpr useconds_t nap = 10'000;
    const Stopwatch waiting;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) != child) {
        if (waiting.wallSeconds() > mostSeconds) {
            kill(-child, SIGKILL);
            return std::nullopt;
        }
        usleep(nap);
    }
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace

SubprocessResult runAsSubprocess(std::vector<std::string> arguments, double mostSeconds) {
    const ScratchFolder scratch;
    arguments.insert(arguments.end(), {"-json", scratch.file("result.json")});
    const std::optional<int> exitCode = awaitExit(spawnSelf(std::move(arguments), scratch.file("output")), mostSeconds);
    return {exitCode, io::readText(scratch.file("output")), io::readText(scratch.file("result.json"))};
}

}  // namespace wavemd::bench
