#pragma once

#include <span>
#include <string_view>

namespace wavemd::io {

struct EmbeddedFile {
    std::string_view name;  // without ".tpr"
    std::string_view bytes;
};

/// The run inputs of data/, which the build puts into the binary.
std::span<const EmbeddedFile> embeddedFiles();

}  // namespace wavemd::io
