#include "run/output_set.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "io/log.hpp"
#include "io/safe_files.hpp"
#include "modules/module_list.hpp"

namespace wavemd::run {
namespace {

[[noreturn]] void refuseToAppend(const std::string& path, const std::string& cause) {
    throw Error(
        fmt::format("Cannot append to {}: {}. Put the file back as it was, or carry on in new files with "
                    "-noappend.",
                    path, cause));
}

/// Empty for a file that GROMACS knows.
std::string companionKeyOf(Output output) {
    for (const modules::FileKind& kind : modules::allFileKinds()) {
        if (moduleOutput(kind.stem) == output) return std::string(kind.companionKey);
    }
    return {};
}

void lockLog(io::OutputFile& log) {
    if (log.tryLock()) return;
    throw Error(fmt::format("The log {} is locked: another run is still writing to these files.", log.path()));
}

}  // namespace

OutputSet::OutputSet(const Job& job, bool backups, LogSink tell)
    : job_(job), backups_(backups), tell_(std::move(tell)) {
    claim();
    closeAll();
}

void OutputSet::claim() {
    closeAll();
    try {
        reopenAll();
        claimed_ = true;
    } catch (const Error&) {
        closeAll();
        throw;
    }
}

void OutputSet::closeAll() {
    claimed_ = false;
    for (const Output output : allOutputs()) files_[output].reset();
}

void OutputSet::reopenAll() {
    const RunFiles& names = job_.files;
    if (!job_.restart || !job_.appending) {
        // A live run must not be overwritten, nor be displaced by the next job of its chain before its first
        // checkpoint.
        const bool mayDisplace = names.checkpointIn.empty() && backups_ && io::backupsAllowed();
        if (mayDisplace || !io::fileExists(names.pathOf(Output::log))) return;
        io::OutputFile log(names.pathOf(Output::log), io::OutputFile::Mode::append);
        lockLog(log);
        return;
    }
    const std::vector<Output> outputs = allOutputs();
    for (const io::FileMark& mark : job_.restart->outputs) {
        const std::string path = names.pathOf(mark.name);
        const auto output = std::ranges::find_if(
            outputs, [&](Output o) { return !names.outputs[o].empty() && io::samePath(names.pathOf(o), path); });
        if (output == outputs.end()) {
            throw Error(
                fmt::format("The checkpoint lists the output {}, but this run has no file of that name. Give "
                            "the earlier part's file names, or carry on in new files with -noappend.",
                            path));
        }
        reopen(*output, mark);
    }
    for (const Output output : outputs) {
        const auto mark = job_.restart->ownOutputs.find(companionKeyOf(output));
        if (mark != job_.restart->ownOutputs.end()) reopen(output, mark->second);
    }
}

void OutputSet::reopen(Output output, const io::FileMark& mark) {
    const std::string path = job_.files.pathOf(output);
    if (!io::fileExists(path)) refuseToAppend(path, "it is missing");
    io::OutputFile& file = files_[output].emplace(path, io::OutputFile::Mode::append);
    if (output == Output::log) lockLog(file);
    if (file.length() < mark.length) {
        refuseToAppend(path, fmt::format("it has {} bytes, but had {} at the checkpoint", file.length(), mark.length));
    }
    if (!file.matches(mark)) refuseToAppend(path, "its checksum shows that it has changed since the checkpoint");
    marks_[output] = mark;
}

void OutputSet::create(Output output) {
    const std::string path = job_.files.pathOf(output);
    if (backups_) io::backUp(path, tell_);
    io::OutputFile& file = files_[output].emplace(path);
    if (output == Output::log) lockLog(file);
}

void OutputSet::open(const ForEachOutput<bool>& wanted) {
    for (const Output output : allOutputs()) {
        if (wanted[output] && !isOpen(output)) io::checkCanCreate(job_.files.pathOf(output), backups_);
    }
    for (const Output output : allOutputs()) {
        std::optional<io::OutputFile>& file = files_[output];
        if (const std::optional<io::FileMark>& mark = marks_[output]; file && mark) file->truncate(mark->length);
        if (wanted[output] && !file) create(output);
    }
}

void OutputSet::write(Output output, std::string_view bytes) {
    if (std::optional<io::OutputFile>& file = files_[output]; file && !bytes.empty()) file->write(bytes);
}

void OutputSet::sync() {
    for (const Output output : allOutputs()) {
        if (std::optional<io::OutputFile>& file = files_[output]) file->sync();
    }
}

void OutputSet::syncAndMark(Restart& restart) {
    sync();
    for (const Output output : allOutputs()) {
        const std::optional<io::OutputFile>& file = files_[output];
        if (!file) continue;
        const std::string key = companionKeyOf(output);
        io::FileMark& mark = key.empty() ? restart.outputs.emplace_back() : restart.ownOutputs[key];
        mark = file->mark();
        mark.name = job_.files.outputs[output];
    }
}

void OutputSet::recordFailure(const std::string& message) noexcept {
    try {
        if (!claimed_) return;
        if (!isOpen(Output::log)) create(Output::log);
        write(Output::log, io::fatalErrorText(message));
    } catch (const std::exception&) {
        tell_("The log could not take the error that follows.\n");
    }
}

}  // namespace wavemd::run
