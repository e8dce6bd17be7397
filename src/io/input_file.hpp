#pragma once

#include <span>
#include <string>

namespace wavemd::io {

/// A whole file, mapped into memory. A missing or empty file throws an Error that names it.
class InputFile {
public:
    explicit InputFile(const std::string& path);
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;
    ~InputFile();

    std::span<const unsigned char> bytes() const { return {static_cast<const unsigned char*>(data_), size_}; }

private:
    void* data_ = nullptr;
    std::size_t size_ = 0;
};

/// Throws the Error "Cannot read NAME: CAUSE."
[[noreturn]] void failToRead(const std::string& name, const std::string& cause);

}  // namespace wavemd::io
