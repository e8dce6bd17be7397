#pragma once

#include <optional>
#include <string_view>

#include "base/log_sink.hpp"
#include "io/output_file.hpp"
#include "run/job.hpp"

namespace wavemd::run {

/// The growing files of one run. Nothing on the disk changes before open() or recordFailure().
class OutputSet {
public:
    /// Tries claim(), and leaves no file open. `job` must outlive the set.
    OutputSet(const Job& job, bool backups, LogSink tell);

    /// For appending, it locks the log and checks each file against the checkpoint. After an Error no file is open.
    void claim();
    /// Cuts the earlier part's files back to the checkpoint, and creates the other wanted ones.
    void open(const ForEachOutput<bool>& wanted);

    bool isOpen(Output output) const { return files_[output].has_value(); }
    /// Whether the file is open and still needs its header.
    bool isNew(Output output) const { return isOpen(output) && !marks_[output]; }
    /// Does nothing if the file is not open.
    void write(Output output, std::string_view bytes);

    /// Waits until the disk holds everything, and notes where each file ends.
    void syncAndMark(Restart& restart);
    void sync();

    /// Puts the message in the log, if that can still be done.
    void recordFailure(const std::string& message) noexcept;

private:
    void reopenAll();
    void closeAll();
    void reopen(Output output, const io::FileMark& mark);
    void create(Output output);

    const Job& job_;
    bool backups_;
    bool claimed_ = false;
    LogSink tell_;
    ForEachOutput<std::optional<io::OutputFile>> files_;
    ForEachOutput<std::optional<io::FileMark>> marks_;
};

}  // namespace wavemd::run
