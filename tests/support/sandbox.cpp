#include "support/sandbox.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include "base/stopwatch.hpp"
#include "cli/commands.hpp"
#include "io/edr.hpp"
#include "io/safe_files.hpp"
#include "io/tpr.hpp"
#include "io/trajectory.hpp"

namespace wavemd::test {
namespace {

constexpr const char* childMessages = "child.err";
constexpr const char* mdrunOnOneThread = "mdrun -backend cpu -ntomp 1 ";

bool eventually(const std::function<bool()>& condition) {
    constexpr double patienceSeconds = 60;
    const Stopwatch waiting;
    while (!condition()) {
        if (waiting.wallSeconds() > patienceSeconds) return false;
        usleep(500);
    }
    return true;
}

}  // namespace

Child::Child(const std::string& command) {
    std::array<std::string, 3> words{"sh", "-c", fmt::format("exec >{} 2>&1; {}", childMessages, command)};
    const std::array<char*, 4> arguments{words[0].data(), words[1].data(), words[2].data(), nullptr};
    if (posix_spawnp(&process_, "sh", nullptr, nullptr, arguments.data(), environ) != 0) {
        throw std::runtime_error("cannot start a shell");
    }
}

Child::~Child() {
    if (process_ == 0) return;
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
}

void Child::signal(const std::vector<int>& numbers) const {
    kill(process_, SIGSTOP);
    siginfo_t stopped{};
    waitid(P_PID, process_, &stopped, WSTOPPED | WEXITED | WNOWAIT);
    for (const int number : numbers) kill(process_, number);
    kill(process_, SIGCONT);
}

Ending Child::wait() {
    int status = 0;
    if (!eventually([&] { return waitpid(process_, &status, WNOHANG) != 0; })) return {-1, "the process hangs"};
    process_ = 0;
    return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), contentsOf(childMessages)};
}

void Sandbox::SetUp() {
    root_ = std::filesystem::current_path();
    folder_ = testing::TempDir() + "wavemd-XXXXXX";
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
    std::filesystem::current_path(folder_);
    unsetenv("GMX_MAXBACKUP");
    setenv("WAVEMD_VERDICTS", folder_.c_str(), 1);
}

void Sandbox::TearDown() {
    std::filesystem::current_path(root_);
    std::filesystem::remove_all(folder_);
}

void Sandbox::take(const std::string& dataFile, const std::string& path) const {
    std::filesystem::create_directories(std::filesystem::absolute(path).parent_path());
    std::filesystem::copy_file(std::filesystem::path(root_) / WAVEMD_DATA_DIR / dataFile, path,
                               std::filesystem::copy_options::overwrite_existing);
}

std::vector<std::string> wordsOf(const std::string& line) {
    std::istringstream words(line);
    return {std::istream_iterator<std::string>(words), {}};
}

Ending runLine(const std::string& line) {
    testing::internal::CaptureStderr();
    const int exitCode = cli::runProgram(wordsOf(line));
    return {exitCode, testing::internal::GetCapturedStderr()};
}

Ending mdrun(const std::string& flags) { return runLine(mdrunOnOneThread + flags); }

std::string mdrunCommandLine(const std::string& flags) {
    return fmt::format("'{}' {}{}", WAVEMD_PROGRAM, mdrunOnOneThread, flags);
}

#ifdef WAVEMD_MPIEXEC
std::string onRanks(int ranks, const std::string& command) {
    return fmt::format(
        "export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 "
        "OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_odls_base_sigkill_timeout=0; "
        "exec '{}' --oversubscribe --bind-to none -n {} {}",
        WAVEMD_MPIEXEC, ranks, command);
}
#endif

testing::AssertionResult succeeds(const Ending& ending) {
    return testing::AssertionResult(ending.exitCode == 0) << "exit code " << ending.exitCode << ": " << ending.said;
}

testing::AssertionResult failsWith(const Ending& ending, const std::string& words) {
    const bool said =
        ending.said.find("Fatal error:") != std::string::npos && ending.said.find(words) != std::string::npos;
    return testing::AssertionResult(ending.exitCode == 1 && said)
           << "exit code " << ending.exitCode << ": " << ending.said;
}

testing::AssertionResult sameFiles(const std::string& a, const std::string& b) {
    const std::string first = contentsOf(a);
    const std::string second = contentsOf(b);
    return testing::AssertionResult(!first.empty() && first == second)
           << fmt::format("{} has {} bytes and {} has {}; the first {} agree", a, first.size(), b, second.size(),
                          std::ranges::mismatch(first, second).in1 - first.begin());
}

std::string contentsOf(const std::string& path) { return io::readText(path); }

std::vector<std::string> filesIn(const std::string& folder) {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) names.push_back(entry.path().filename());
    return names;
}

std::vector<std::string> linesStarting(const std::string& path, const std::string& prefix) {
    std::vector<std::string> lines;
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        if (line.starts_with(prefix)) lines.push_back(line);
    }
    return lines;
}

std::vector<std::vector<double>> rowsOf(const std::string& path) {
    std::vector<std::vector<double>> rows;
    for (const std::string& line : linesStarting(path, "")) {
        if (line.starts_with('#') || line.starts_with('@')) continue;
        std::istringstream numbers(line);
        rows.emplace_back(std::istream_iterator<double>(numbers), std::istream_iterator<double>());
    }
    return rows;
}

std::vector<std::int64_t> energySteps(const std::string& path) {
    std::vector<std::int64_t> steps;
    for (const io::EnergyFrame& frame : io::readEdr(path).frames) steps.push_back(frame.step);
    return steps;
}

std::vector<std::int64_t> frameSteps(const std::string& path) {
    std::vector<std::int64_t> steps;
    for (const io::Frame& frame : io::readFrames(path)) steps.push_back(frame.step);
    return steps;
}

std::vector<double> energyTerm(const std::string& path, const std::string& name) {
    const io::EnergyFile file = io::readEdr(path);
    const auto term = std::ranges::find(file.names, name, &io::EnergyName::name) - file.names.begin();
    std::vector<double> values;
    values.reserve(file.frames.size());
    for (const io::EnergyFrame& frame : file.frames) values.push_back(frame.terms.at(term).value);
    return values;
}

bool appears(const std::string& path, const std::string& text) {
    return eventually([&] { return contentsOf(path).find(text) != std::string::npos; });
}

void editCheckpoint(const std::string& stem, const std::function<void(io::Checkpoint&)>& edit) {
    io::Checkpoint checkpoint = io::readCheckpoint(stem + ".cpt");
    edit(checkpoint);
    io::writeFile(stem + ".cpt", io::encodeCheckpoint(checkpoint, io::readTpr(stem + ".tpr").system.settings));
}

}  // namespace wavemd::test
