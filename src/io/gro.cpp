#include "io/gro.hpp"

#include <fmt/core.h>

#include <array>

#include "io/line_reader.hpp"
#include "io/words.hpp"

namespace wavemd::io {
namespace {

constexpr std::size_t groLabelWidth = 20;
constexpr int groNumberLimit = 100000;

/// The rows and columns of the box line's values. A rectangular box has only the first three.
constexpr std::array<std::array<int, 2>, 9> groBoxOrder{
    {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 0}, {1, 2}, {2, 0}, {2, 1}}};

/// Eight columns for each component. A value that would overflow them gives up decimals instead.
void appendGroVector(std::string& text, const Float3& value, int decimals) {
    constexpr std::size_t width = 8;
    for (int axis = 0; axis < 3; ++axis) {
        const std::size_t start = text.size();
        text += fmt::format("{:8.{}f}", value[axis], decimals);
        if (text.find('.', start) <= start + width) text.resize(start + width);
    }
}

void appendGroBox(std::string& text, const Tensor& box) {
    const std::size_t values = box == diagonalMatrix(Double3{box.x.x, box.y.y, box.z.z}) ? 3 : groBoxOrder.size();
    for (const auto& [row, column] : std::span(groBoxOrder).first(values))
        text += fmt::format(" {:9.5f}", box[row][column]);
    text += '\n';
}

/// The precision is free, and the distance between the decimal points gives it.
std::size_t groFieldWidth(const LineReader& in, std::string_view line) {
    const std::size_t first = line.find('.', groLabelWidth);
    const std::size_t second = first == std::string_view::npos ? first : line.find('.', first + 1);
    if (second == std::string_view::npos) in.fail("an atom's line needs three coordinates with decimal points");
    return second - first;
}

Float3 readGroVector(const LineReader& in, std::string_view fields, std::size_t width, const char* what) {
    Float3 value;
    for (int axis = 0; axis < 3; ++axis)
        value[axis] = static_cast<float>(in.number(columns(fields, axis * width, width), what));
    return value;
}

Tensor readGroBox(LineReader& in) {
    std::string_view line = in.next("the box");
    Tensor box;
    for (std::size_t i = 0; i < groBoxOrder.size() && (i != 3 || !line.empty()); ++i) {
        box[groBoxOrder[i][0]][groBoxOrder[i][1]] = in.number(takeWord(line), "a value of the box");
    }
    return box;
}

}  // namespace

std::string encodeGro(const md::Topology& topology, const FrameView& frame) {
    std::string text = fmt::format("{}\n{:5}\n", topology.title.empty() ? "System" : topology.title, frame.x.size());
    for (std::size_t atom = 0; atom < frame.x.size(); ++atom) {
        const md::AtomLabel& label = topology.labels[atom];
        text += fmt::format("{:5}{:<5.5}{:>5.5}{:5}", label.residueNumber % groNumberLimit,
                            topology.names[label.residueName], topology.names[label.name], (atom + 1) % groNumberLimit);
        appendGroVector(text, frame.x[atom], 3);
        if (!frame.v.empty()) appendGroVector(text, frame.v[atom], 4);
        text += '\n';
    }
    appendGroBox(text, frame.box);
    return text;
}

Frame readGroFrame(LineReader& in) {
    Frame frame;
    readTimeAndStep(in.next("the title"), frame);
    std::string_view countLine = in.next("the number of atoms");
    const double count = in.number(takeWord(countLine), "the number of atoms");
    if (count < 1 || count != std::floor(count)) in.fail("the number of atoms is not a positive integer");

    std::size_t width = 0;
    for (auto left = static_cast<std::int64_t>(count); left > 0; --left) {
        const std::string_view line = in.next("its last atom");
        if (width == 0) width = groFieldWidth(in, line);
        frame.x.push_back(readGroVector(in, columns(line, groLabelWidth, 3 * width), width, "a coordinate"));
        const std::string_view velocity = columns(line, groLabelWidth + 3 * width, 3 * width);
        if (velocity.empty()) continue;
        frame.v.resize(frame.x.size());  // atoms without a velocity are at rest
        frame.v.back() = readGroVector(in, velocity, width, "a velocity");
    }
    if (!frame.v.empty()) frame.v.resize(frame.x.size());
    frame.box = readGroBox(in);
    return frame;
}

}  // namespace wavemd::io
