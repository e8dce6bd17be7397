#include "cli/commands.hpp"

#include <fmt/format.h>

#include <array>

#include "base/build_info.hpp"
#include "base/error.hpp"
#include "base/failure.hpp"
#include "cli/console.hpp"
#include "cli/flags.hpp"
#include "io/log.hpp"

namespace wavemd::cli {
namespace {

struct Command {
    const char* name;
    const char* summary;
    int (*run)(const Invocation&);
};

constexpr std::array commands{
    Command{"mdrun", "Run a simulation, a minimisation or a rerun from a GROMACS .tpr", mdrunCommand},
    Command{"status", "Say how far runs are, and whether they can go on", statusCommand},
    Command{"bench", "Time built-in systems or a .tpr, and compare GPUs", benchCommand},
    Command{"verify", "Check every kernel on this node against the CPU", verifyCommand},
};

void printOverview() {
    fmt::print("{}: molecular dynamics on GPUs, in place of gmx mdrun\n\nUsage: wavemd COMMAND [FLAGS]\n\n",
               versionText());
    for (const Command& command : commands) fmt::print("  {:<8} {}\n", command.name, command.summary);
    fmt::print("\n'wavemd COMMAND -h' lists a command's flags.\n");
}

const Command& findCommand(const std::string& name) {
    std::vector<std::string> names;
    for (const Command& command : commands) {
        if (name == command.name) return command;
        names.emplace_back(command.name);
    }
    const std::string nearest = nearestWord(name, names);
    throw Error(fmt::format("'{}' is not a command of wavemd{}. The commands are: {}.", name,
                            nearest.empty() ? "" : "; the nearest is " + nearest, fmt::join(names, ", ")));
}

/// For the headers of files, where it must stay on one line: control characters are spelled out.
std::string commandLineOf(const std::vector<std::string>& words) {
    std::string line = "wavemd ";
    for (const char letter : fmt::format("{}", fmt::join(words, " "))) {
        const auto code = static_cast<unsigned char>(letter);
        line += code < ' ' ? fmt::format("\\x{:02x}", code) : std::string(1, letter);
    }
    return line;
}

/// As with gmx, flags such as -quiet may stand before the command's name, and `help NAME` means `NAME -h`.
int dispatch(const std::vector<std::string>& words, const comm::Ranks& ranks) {
    std::vector<std::string> arguments;
    std::string name;
    bool versionWanted = false;
    for (const std::string& word : words) {
        if (name.empty() && !word.starts_with('-') && word != "help") {
            name = word;
        } else {
            arguments.push_back(name.empty() && word == "help" ? "-h" : word);
            versionWanted |= word == "-version" || word == "--version";
        }
    }
    if (!name.empty()) return findCommand(name).run({arguments, commandLineOf(words), ranks});
    for (const std::string& word : arguments) {
        const std::string flag = word.substr(std::min(word.find_first_not_of('-'), word.size()));
        if (flag == "h" || flag == "help" || flag == "version" || flag == "quiet" || flag == "nocopyright") continue;
        throw Error(fmt::format("{} needs a command, as in 'wavemd mdrun {}'. 'wavemd -h' lists them.", word, word));
    }
    if (versionWanted) {
        fmt::print("{}", buildReport());
    } else {
        printOverview();
    }
    return 0;
}

}  // namespace

int reportingFailure(const std::function<int()>& work, const comm::Ranks* ranks) {
    try {
        return work();
    } catch (const std::exception&) {
        tell(io::fatalErrorText(describeCurrentFailure()));
    }
    if (ranks != nullptr) ranks->abortAll(1);
    return 1;
}

int runProgram(const std::vector<std::string>& words) {
    const auto joinAndRun = [&words] {
        const comm::Ranks ranks;
        return reportingFailure([&] { return dispatch(words, ranks); }, &ranks);
    };
    return reportingFailure(joinAndRun, nullptr);
}

}  // namespace wavemd::cli
