#pragma once

#include <algorithm>
#include <fstream>
#include <string>

namespace wavemd {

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
