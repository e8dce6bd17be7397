#pragma once

#include <string>

#include "gpu/error.hpp"
#include "io/embedded_files.hpp"
#include "io/tpr.hpp"

namespace wavemd::io {

/// Reads the binary's own copy of data/NAME.tpr.
inline RunInput readBuiltInInput(const std::string& name) {
    for (const EmbeddedFile& file : embeddedFiles()) {
        if (file.name != name) continue;
        return parseTpr({reinterpret_cast<const unsigned char*>(file.bytes.data()), file.bytes.size()}, name);
    }
    throw Error("There is no built-in system named " + name + ".");
}

}  // namespace wavemd::io
