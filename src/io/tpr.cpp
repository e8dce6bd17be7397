#include "io/tpr.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/input_file.hpp"
#include "io/tpr/source.hpp"

namespace wavemd::io {
namespace {

constexpr int mostAtoms = 300'000'000;  // seven values an atom can be indexed by an int

struct TprHeader {
    tpr::Version version{};
    int atomCount = 0;
    int temperatureGroups = 0;
    bool hasVelocities = false;
    bool hasForces = false;
};

std::string readWriterName(XdrReader& in, std::span<const unsigned char> bytes) {
    constexpr std::size_t offset = 8;
    constexpr std::size_t longestName = 80;
    if (bytes.size() < offset || !asText(bytes.subspan(offset)).starts_with("VERSION")) {
        in.fail("it is not a .tpr file; gmx grompp makes one");
    }
    std::string name = in.string().substr(0, longestName);
    std::ranges::replace_if(name, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
    return name;
}

void requireKnownVersion(const XdrReader& in, tpr::Version version, const std::string& writtenBy) {
    if (version >= tpr::Version::oldest && version <= tpr::Version::newest) return;
    in.fail(fmt::format(
        "it has format version {} (GROMACS {}), and wavemd reads versions {} to {} (GROMACS 5.1 to "
        "2026). {}",
        static_cast<int>(version), writtenBy, static_cast<int>(tpr::Version::oldest),
        static_cast<int>(tpr::Version::newest),
        version < tpr::Version::oldest ? "Bring it up to date with gmx convert-tpr or gmx grompp of one of those"
                                       : "Make it again with gmx grompp of one of those, or update wavemd"));
}

TprHeader readTprHeader(XdrReader& in, RunInput& input) {
    const int realSize = in.integer();
    in.require(realSize == sizeof(float) || realSize == sizeof(double), "the precision");
    input.doublePrecision = realSize == sizeof(double);
    in.setDoublePrecision(input.doublePrecision);

    TprHeader header{static_cast<tpr::Version>(in.integer())};
    requireKnownVersion(in, header.version, input.writtenBy);
    in.skipIntegers(1);  // the generation
    if (in.string() != "release") in.fail("it comes from a modified GROMACS, whose format may differ from a release's");
    header.atomCount = in.count(3 * in.realSize());
    if (header.atomCount == 0 || header.atomCount > mostAtoms) {
        in.fail(fmt::format("it has {} atoms, and wavemd takes 1 to {}", header.atomCount, mostAtoms));
    }
    header.temperatureGroups = in.count(in.realSize());
    in.skipIntegers(1);  // the lambda state
    in.skipReals(1);     // lambda

    const bool hasSettings = in.boolean();
    const bool hasTopology = in.boolean();
    const bool hasPositions = in.boolean();
    header.hasVelocities = in.boolean();
    header.hasForces = in.boolean();
    const bool hasBox = in.boolean();
    if (!(hasSettings && hasTopology && hasPositions && hasBox)) {
        in.fail("it lacks the settings, the topology, the positions or the box");
    }
    if (header.version >= tpr::Version::packedBody) {
        in.requireRoom(in.integer64(), 1);
        in.setPacked();
    }
    return header;
}

}  // namespace

RunInput parseTpr(std::span<const unsigned char> bytes, const std::string& name) {
    XdrReader in(bytes, name);
    RunInput input;
    input.writtenBy = readWriterName(in, bytes);
    const TprHeader header = readTprHeader(in, input);
    tpr::Source source(in, header.version, input);

    md::Configuration& start = input.system.start;
    start.box = in.tensor();
    start.relativeBox = in.tensor();
    start.boxVelocity = in.tensor();
    in.skipReals(header.temperatureGroups);
    tpr::readTopology(source, header.atomCount);
    start.x = in.vectors(header.atomCount);
    start.v = header.hasVelocities ? in.vectors(header.atomCount) : std::vector<Float3>(header.atomCount);
    if (header.hasForces) in.skip(header.atomCount, 3 * in.realSize());
    tpr::readSettings(source);
    if (!input.unsupported.empty()) return input;
    tpr::checkConsistency(source);
    tpr::settleEndStates(input);
    return input;
}

RunInput readTpr(const std::string& path) { return parseTpr(InputFile(path).bytes(), path); }

}  // namespace wavemd::io
