#pragma once

#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <string>

namespace wavemd {

inline std::string hostName() {
    std::array<char, 256> name{};
    return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "unknown";
}

/// The first value of this name in Linux's list of processors, or an empty string.
inline std::string processorFact(const std::string& name) {
    std::ifstream list("/proc/cpuinfo");
    for (std::string line; std::getline(list, line);) {
        const std::size_t colon = line.find(": ");
        if (!line.starts_with(name) || colon == std::string::npos) continue;
        line.erase(0, colon + 2);
        line.erase(std::unique(line.begin(), line.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
                   line.end());
        return line;
    }
    return "";
}

}  // namespace wavemd
