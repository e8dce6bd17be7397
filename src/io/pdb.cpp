#include "io/pdb.hpp"

#include <fmt/core.h>

#include "io/line_reader.hpp"
#include "io/words.hpp"
#include "md/model/units.hpp"

namespace wavemd::io {
namespace {

constexpr double angstromsPerNm = 10;

std::string_view elementSymbol(std::size_t atomicNumber) {
    constexpr std::string_view symbols =
        "  H HeLiBeB C N O F NeNaMgAlSiP S ClArK CaScTiV CrMnFeCoNiCuZnGaGeAsSeBrKrRbSrY ZrNbMoTcRuRhPdAgCdInSnSbTeI Xe"
        "CsBaLaCePrNdPmSmEuGdTbDyHoErTmYbLuHfTaW ReOsIrPtAuHgTlPbBi";
    std::string_view symbol = columns(symbols, 2 * atomicNumber, 2);
    return takeWord(symbol);
}

double degreesBetween(const Double3& a, const Double3& b) {
    return dot(a, b) == 0 ? 90 : std::atan2(norm(cross(a, b)), dot(a, b)) / md::radiansPerDegree;
}

void appendPdbAtom(std::string& text, const md::Topology& topology, std::size_t atom, const Float3& position) {
    const md::AtomLabel& label = topology.labels[atom];
    const std::string_view element = elementSymbol(label.atomicNumber);
    const std::string& name = topology.names[label.name];
    // The element's symbol ends in the name's second column, if the name leaves room.
    const char* indent = name.size() < 4 && element.size() < 2 ? " " : "";
    const Float3 x = position * static_cast<float>(angstromsPerNm);
    text += fmt::format("ATOM  {:5} {:<4.4} {:>4.4} {:4}{}   {:8.3f}{:8.3f}{:8.3f}  1.00  0.00          {:>2}\n",
                        (atom + 1) % 100000, indent + name, topology.names[label.residueName] + " ",
                        label.residueNumber % 10000, label.insertionCode > ' ' ? label.insertionCode : ' ', x.x, x.y,
                        x.z, element);
}

Tensor readPdbBox(const LineReader& in, std::string_view fields) {
    Double3 lengths;
    Double3 cosines;
    for (int axis = 0; axis < 3; ++axis)
        lengths[axis] = in.number(takeWord(fields), "a length of the box") / angstromsPerNm;
    for (int axis = 0; axis < 3; ++axis) {
        const double degrees = in.number(takeWord(fields), "an angle of the box");
        cosines[axis] = degrees == 90 ? 0 : std::cos(degrees * md::radiansPerDegree);
    }
    const Double3 b{cosines.z, std::sqrt(1 - cosines.z * cosines.z), 0};
    Double3 c{cosines.y, (cosines.x - cosines.y * cosines.z) / b.y, 0};
    c.z = std::sqrt(1 - norm2(c));
    if (!(c.z > 0)) in.fail("the angles do not make a box");
    return {{lengths.x, 0, 0}, b * lengths.y, c * lengths.z};
}

Float3 readPdbPosition(const LineReader& in, std::string_view line) {
    constexpr std::size_t start = 30;
    constexpr std::size_t width = 8;
    if (line.size() < start + 3 * width) in.fail("an atom's line is cut short");
    Double3 x;
    for (int axis = 0; axis < 3; ++axis)
        x[axis] = in.number(columns(line, start + axis * width, width), "a coordinate");
    return (x / angstromsPerNm).as<float>();
}

}  // namespace

std::string encodePdb(const md::Topology& topology, const FrameView& frame) {
    const Tensor box = frame.box * angstromsPerNm;
    std::string text = fmt::format("TITLE     {}\nREMARK    THIS IS A SIMULATION BOX\n", topology.title);
    text += fmt::format("CRYST1{:9.3f}{:9.3f}{:9.3f}{:7.2f}{:7.2f}{:7.2f} P 1           1\nMODEL        1\n",
                        norm(box.x), norm(box.y), norm(box.z), degreesBetween(box.y, box.z),
                        degreesBetween(box.x, box.z), degreesBetween(box.x, box.y));
    for (std::size_t atom = 0; atom < frame.x.size(); ++atom) appendPdbAtom(text, topology, atom, frame.x[atom]);
    return text + "TER\nENDMDL\n";
}

Frame readPdbFrame(LineReader& in) {
    Frame frame;
    while (!in.atEnd()) {
        const std::string_view line = in.next("its end");
        if (line.starts_with("ATOM") || line.starts_with("HETATM")) frame.x.push_back(readPdbPosition(in, line));
        if (line.starts_with("CRYST1")) frame.box = readPdbBox(in, line.substr(std::string_view("CRYST1").size()));
        if (line.starts_with("TITLE")) readTimeAndStep(line, frame);
        if ((line == "END" || line.starts_with("ENDMDL")) && !frame.x.empty()) break;
    }
    return frame;
}

}  // namespace wavemd::io
