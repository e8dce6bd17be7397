#include "io/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <md5.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>
#include <vector>

#include "base/error.hpp"

namespace wavemd::io {
namespace {

constexpr int longestChecksum = 1 << 20;

bool isRegularFile(const std::string& path) {
    struct stat status{};
    return ::lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

}  // namespace

OutputFile::OutputFile(std::string path, Mode mode) : path_(std::move(path)) {
    const int flags = O_RDWR | O_APPEND | O_CLOEXEC | (mode == Mode::create ? O_CREAT | O_TRUNC : 0);
    descriptor_ = ::open(path_.c_str(), flags, 0666);
    if (descriptor_ < 0) fail(mode == Mode::create ? "create" : "append to");
    length_ = std::max<std::int64_t>(::lseek(descriptor_, 0, SEEK_END), 0);
}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)), length_(other.length_) {}

OutputFile::~OutputFile() {
    if (descriptor_ >= 0) ::close(descriptor_);
}

void OutputFile::write(std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) fail("write");
        length_ += written;
        bytes.remove_prefix(static_cast<std::size_t>(written));
    }
}

void OutputFile::sync() {
    // Devices and pipes have nothing to sync, and say so with EINVAL.
    if (::fsync(descriptor_) != 0 && errno != EINVAL && errno != ENOTSUP) fail("write");
}

void OutputFile::truncate(std::int64_t length) {
    if (::ftruncate(descriptor_, length) != 0) fail("shorten");
    length_ = length;
}

bool OutputFile::tryLock() {
    struct flock lock{};
    lock.l_type = F_WRLCK;
    lock.l_whence = SEEK_SET;
    // A lock on the open file conflicts with GROMACS's process lock, and survives another descriptor being closed.
    if (::fcntl(descriptor_, F_OFD_SETLK, &lock) == 0) return true;
    if (errno == EINVAL && ::fcntl(descriptor_, F_SETLK, &lock) == 0) return true;
    return errno != EAGAIN && errno != EACCES;  // some cluster file systems have no locks at all
}

bool isLocked(const std::string& path) {
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return false;
    struct flock lock{};
    lock.l_type = F_WRLCK;
    lock.l_whence = SEEK_SET;
    const bool answered = ::fcntl(descriptor, F_OFD_GETLK, &lock) == 0 || ::fcntl(descriptor, F_GETLK, &lock) == 0;
    ::close(descriptor);
    return answered && lock.l_type != F_UNLCK;
}

FileMark OutputFile::mark() const {
    return markAt(length_, static_cast<int>(std::min<std::int64_t>(length_, longestChecksum)));
}

bool OutputFile::matches(const FileMark& mark) const {
    if (mark.length < 0 || mark.length > length_) return false;
    if (mark.checksumLength < 0) return true;
    if (mark.checksumLength > std::min<std::int64_t>(mark.length, longestChecksum)) return false;
    return markAt(mark.length, mark.checksumLength).md5 == mark.md5;
}

FileMark OutputFile::markAt(std::int64_t length, int checksumLength) const {
    std::vector<unsigned char> tail(checksumLength);
    for (std::int64_t done = 0; done < checksumLength;) {
        const ssize_t got = ::pread(descriptor_, &tail[done], checksumLength - done, length - checksumLength + done);
        if (got < 0 && errno == EINTR) continue;
        if (got <= 0) return {path_, length, -1};  // such as /dev/null
        done += got;
    }
    FileMark mark{path_, length, checksumLength};
    MD5_CTX context;
    MD5Init(&context);
    MD5Update(&context, tail.data(), tail.size());
    MD5Final(mark.md5.data(), &context);
    return mark;
}

void OutputFile::fail(std::string_view action) const {
    const int code = errno;
    const bool full = code == ENOSPC || code == EDQUOT || code == EFBIG;
    throw Error(fmt::format("Cannot {} {}: {}.{}", action, path_, std::generic_category().message(code),
                            full ? " The disk or your quota is full. Free some space, then restart with -cpi." : ""));
}

void writeFile(const std::string& path, std::string_view bytes) {
    OutputFile file(path);
    try {
        file.write(bytes);
        file.sync();
    } catch (const Error&) {
        if (isRegularFile(path)) ::unlink(path.c_str());
        throw;
    }
}

}  // namespace wavemd::io
