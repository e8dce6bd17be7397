#include "io/edr.hpp"

#include <array>

#include "io/input_file.hpp"
#include "io/xdr.hpp"

namespace wavemd::io {
namespace {

constexpr int edrMagic = -55555;
constexpr int edrFrameMagic = -7777777;
constexpr int edrVersion = 5;
constexpr float edrFrameMark = -2e10F;  // opens each frame, in the file's precision

/// Steps over the description of a frame's extra blocks, and returns the size of their data.
std::size_t readBlockSizes(XdrReader& in) {
    constexpr std::array<std::size_t, 5> valueSizes{4, 4, 8, 8, 4};  // int, float, double, 64-bit int, char
    std::size_t total = 0;
    for (int blocks = in.count(8); blocks > 0; --blocks) {
        in.skipIntegers(1);
        for (int parts = in.count(8); parts > 0; --parts) {
            const std::size_t valueSize = valueSizes[in.index(valueSizes.size(), "the type of a block")];
            total += in.count(valueSize) * valueSize;
        }
    }
    return total;
}

EnergyFrame readEnergyFrame(XdrReader& in, std::size_t termCount) {
    const bool isDouble = in.float32() != edrFrameMark;
    in.setDoublePrecision(isDouble);
    if (isDouble) in.skipIntegers(1);
    in.require(in.integer() == edrFrameMagic, "the start of a frame");
    in.require(in.integer() == edrVersion, "the version of a frame");

    EnergyFrame frame;
    frame.time = in.float64();
    frame.step = in.integer64();
    frame.samples = in.integer();
    frame.steps = in.integer64();
    frame.timeStep = in.float64();
    frame.terms.resize(in.count(in.realSize()));
    in.require(frame.terms.empty() || frame.terms.size() == termCount, "the number of terms");
    in.skipIntegers(1);
    const std::size_t blockBytes = readBlockSizes(in);
    in.skipIntegers(3);
    for (EnergyValue& term : frame.terms) {
        term.value = in.real();
        if (frame.samples <= 0) continue;
        term.squaredDeviations = in.real();
        term.sum = in.real();
    }
    in.skip(1, blockBytes);
    return frame;
}

template <class T>
void writePart(XdrWriter& out, const std::vector<T>& values) {
    for (const T value : values) {
        if constexpr (std::is_floating_point_v<T>) {
            sizeof(T) == sizeof(float) ? out.real(value) : out.float64(value);
        } else {
            sizeof(T) == sizeof(int) ? out.integer(value) : out.integer64(value);
        }
    }
}

}  // namespace

std::string encodeEdrHeader(std::span<const EnergyName> names) {
    XdrWriter out;
    out.integer(edrMagic);
    out.integer(edrVersion);
    out.integer(std::ssize(names));
    for (const EnergyName& name : names) {
        out.plainString(name.name);
        out.plainString(name.unit);
    }
    return out.take();
}

std::string encodeEdrFrame(const EnergyFrame& frame) {
    constexpr int nominalTermSize = 4 * sizeof(float);  // readers tell the precision from it
    const bool hasSums = frame.samples > 1;
    XdrWriter out;
    out.real(edrFrameMark);
    out.integer(edrFrameMagic);
    out.integer(edrVersion);
    out.float64(frame.time);
    out.integer64(frame.step);
    out.integer(hasSums ? frame.samples : 0);
    out.integer64(frame.steps);
    out.float64(frame.timeStep);
    const int terms = static_cast<int>(frame.terms.size());
    for (const int value : {terms, 0, static_cast<int>(frame.blocks.size())}) out.integer(value);
    for (const FrameBlock& block : frame.blocks) {
        out.integer(block.kind);
        out.integer(std::ssize(block.parts));
        for (const FrameBlock::Part& part : block.parts) {
            out.integer(static_cast<int>(part.index()));
            out.integer(std::visit([](const auto& values) { return std::ssize(values); }, part));
        }
    }
    for (const int value : {terms * nominalTermSize, 0, 0}) out.integer(value);
    for (const EnergyValue& term : frame.terms) {
        out.real(term.value);
        if (!hasSums) continue;
        out.real(term.squaredDeviations);
        out.real(term.sum);
    }
    for (const FrameBlock& block : frame.blocks) {
        for (const FrameBlock::Part& part : block.parts)
            std::visit([&](const auto& values) { writePart(out, values); }, part);
    }
    return out.take();
}

EnergyFile parseEdr(std::span<const unsigned char> bytes, const std::string& name) {
    XdrReader in(bytes, name);
    if (in.integer() != edrMagic) in.fail("it is not an .edr file");
    if (const int version = in.integer(); version != edrVersion) {
        in.fail("it has format version " + std::to_string(version) + ", and wavemd reads " +
                std::to_string(edrVersion));
    }
    EnergyFile file;
    file.names.resize(in.count(8));
    for (EnergyName& term : file.names) term = {in.plainString(), in.plainString()};
    while (in.remaining() > 0) file.frames.push_back(readEnergyFrame(in, file.names.size()));
    return file;
}

EnergyFile readEdr(const std::string& path) { return parseEdr(InputFile(path).bytes(), path); }

}  // namespace wavemd::io
