#pragma once

#include <algorithm>
#include <cctype>
#include <string>

namespace wavemd::io {

/// From the last dot on, and in lower case, since GROMACS takes END.PDB for a .pdb file.
inline std::string extensionOf(const std::string& name) {
    std::string extension = name.substr(std::min(name.rfind('.'), name.size()));
    for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return extension;
}

}  // namespace wavemd::io
