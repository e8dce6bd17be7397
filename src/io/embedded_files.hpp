#pragma once

#include <span>
#include <string_view>

namespace wavemd::io {

struct EmbeddedFile {
    std::string_view name;
    std::string_view bytes;
};

/// The run inputs and stored energies of data/, which the build puts into the binary.
std::span<const EmbeddedFile> embeddedFiles();

}  // namespace wavemd::io
