#include "io/input_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/error.hpp"

namespace wavemd::io {

InputFile::InputFile(const std::string& path) {
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) failToRead(path, std::generic_category().message(errno));
    struct stat status{};
    std::string cause;
    if (::fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        cause = "it is not a regular file";
    } else if (status.st_size == 0) {
        cause = "the file is empty";
    } else {
        size_ = static_cast<std::size_t>(status.st_size);
        data_ = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (data_ == MAP_FAILED) cause = std::generic_category().message(errno);
    }
    ::close(descriptor);
    if (!cause.empty()) failToRead(path, cause);
}

InputFile::~InputFile() { ::munmap(data_, size_); }

void failToRead(const std::string& name, const std::string& cause) {
    throw Error("Cannot read " + name + ": " + cause + ".");
}

}  // namespace wavemd::io
