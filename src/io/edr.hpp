#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace wavemd::io {

struct EnergyName {
    std::string name;
    std::string unit;
};

struct EnergyValue {
    double value = 0;
    double sum = 0;                // of the samples since the frame before
    double squaredDeviations = 0;  // their sum, from the mean of those samples
};

/// Further data of a frame. The types of its parts stand in the order of their numbers in a file.
struct FrameBlock {
    using Part = std::variant<std::vector<int>, std::vector<float>, std::vector<double>, std::vector<std::int64_t>>;

    int kind = 0;
    std::vector<Part> parts;
};

struct EnergyFrame {
    std::int64_t step = 0;
    double time = 0;
    double timeStep = 0;
    std::int64_t steps = 0;  // since the frame before; 1 in a run's first frame
    int samples = 0;         // since the frame before; the sums are stored only if it is above 1, else it reads as 0
    std::vector<EnergyValue> terms;
    std::vector<FrameBlock> blocks;  // reading passes over them
};

/// An .edr file is its header and then its frames.
std::string encodeEdrHeader(std::span<const EnergyName> names);
std::string encodeEdrFrame(const EnergyFrame& frame);

struct EnergyFile {
    std::vector<EnergyName> names;
    std::vector<EnergyFrame> frames;
};

EnergyFile readEdr(const std::string& path);
EnergyFile parseEdr(std::span<const unsigned char> bytes, const std::string& name);

}  // namespace wavemd::io
