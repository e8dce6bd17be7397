#pragma once

#include <gmock/gmock.h>
#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "io/cpt.hpp"

namespace wavemd::test {

struct Ending {
    int exitCode = 0;  // 128 + the signal, if one killed the process
    std::string said;  // stderr
};

/// A shell command that runs beside the test. It is killed if the test leaves it running.
class Child {
public:
    explicit Child(const std::string& command);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    /// The process is held while they are sent, so it gets them at one moment.
    void signal(const std::vector<int>& numbers) const;
    Ending wait();

private:
    pid_t process_ = 0;
};

/// A test in an empty working directory of its own.
class Sandbox : public testing::Test {
protected:
    void SetUp() override;
    void TearDown() override;

    /// Copies a file of data/ to `path`, making its directory.
    void take(const std::string& dataFile, const std::string& path) const;
    const std::string& projectRoot() const { return root_; }

private:
    std::string root_;
    std::string folder_;
};

std::vector<std::string> wordsOf(const std::string& line);

/// Runs `wavemd LINE` in this process.
Ending runLine(const std::string& line);
/// The same for mdrun on one thread of the cpu back end.
Ending mdrun(const std::string& flags);
/// That mdrun as a shell command.
std::string mdrunCommandLine(const std::string& flags);
/// A shell command on ranks that talk through shared memory. It is only there in a build with MPI.
std::string onRanks(int ranks, const std::string& command);

testing::AssertionResult succeeds(const Ending& ending);
/// Exit code 1, with these words in the message.
testing::AssertionResult failsWith(const Ending& ending, const std::string& words);
/// The files have the same bytes, and are not empty.
testing::AssertionResult sameFiles(const std::string& a, const std::string& b);

std::string contentsOf(const std::string& path);
std::vector<std::string> filesIn(const std::string& folder);
/// The lines of a file that start with `prefix`.
std::vector<std::string> linesStarting(const std::string& path, const std::string& prefix);
/// The numbers of a pull file.
std::vector<std::vector<double>> rowsOf(const std::string& path);
std::vector<std::int64_t> energySteps(const std::string& path);
std::vector<std::int64_t> frameSteps(const std::string& path);
/// One term from each frame of an energy file.
std::vector<double> energyTerm(const std::string& path, const std::string& name);

/// Waits until the file holds `text`, for at most a minute.
bool appears(const std::string& path, const std::string& text);
/// Rewrites STEM.cpt, a checkpoint of STEM.tpr.
void editCheckpoint(const std::string& stem, const std::function<void(io::Checkpoint&)>& edit);

}  // namespace wavemd::test
