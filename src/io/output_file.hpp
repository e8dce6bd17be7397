#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace wavemd::io {

/// What a checkpoint records of an output file.
struct FileMark {
    std::string name;
    std::int64_t length = 0;
    int checksumLength = 0;  // the bytes before `length` that the sum covers, at most 1 MiB; -1: there is no sum
    std::array<unsigned char, 16> md5{};

    bool operator==(const FileMark&) const = default;
};

/// A file that grows at its end. It has no buffer, so what `write` was given is with the operating system when it
/// returns. Every failure throws an Error that names the file and the cause, such as a full disk.
class OutputFile {
public:
    enum class Mode {
        create,  // a new or emptied file
        append,  // a file that must exist
    };

    explicit OutputFile(std::string path, Mode mode = Mode::create);
    OutputFile(OutputFile&& other) noexcept;
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    OutputFile& operator=(OutputFile&&) = delete;
    ~OutputFile();

    const std::string& path() const { return path_; }
    std::int64_t length() const { return length_; }

    void write(std::string_view bytes);
    /// Waits until the disk holds all that was written.
    void sync();
    void truncate(std::int64_t length);
    /// Takes the lock that GROMACS takes on its log, until the file is closed. False if a live process holds it.
    bool tryLock();

    FileMark mark() const;
    /// Whether the file still holds what it held at `mark`. It may have grown since.
    bool matches(const FileMark& mark) const;

private:
    FileMark markAt(std::int64_t length, int checksumLength) const;
    [[noreturn]] void fail(std::string_view action) const;

    std::string path_;
    int descriptor_ = -1;
    std::int64_t length_ = 0;
};

/// Whether a live process holds the lock of OutputFile::tryLock(). It takes no lock itself.
bool isLocked(const std::string& path);

/// Writes and syncs a whole file. On failure it leaves no partial file behind.
void writeFile(const std::string& path, std::string_view bytes);

}  // namespace wavemd::io
