#pragma once

#include <string>

#include "base/error.hpp"
#include "io/embedded_files.hpp"
#include "io/tpr.hpp"

namespace wavemd::io {

/// The binary's own copy of data/NAME.
inline std::span<const unsigned char> builtInFile(const std::string& name) {
    for (const EmbeddedFile& file : embeddedFiles()) {
        if (file.name == name) return {reinterpret_cast<const unsigned char*>(file.bytes.data()), file.bytes.size()};
    }
    throw Error("There is no built-in file named " + name + ".");
}

/// Reads the binary's own copy of data/NAME.tpr.
inline RunInput readBuiltInInput(const std::string& name) { return parseTpr(builtInFile(name + ".tpr"), name); }

}  // namespace wavemd::io
