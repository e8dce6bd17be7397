#include "io/trajectory.hpp"

#include "io/file_name.hpp"
#include "io/gro.hpp"
#include "io/input_file.hpp"
#include "io/line_reader.hpp"
#include "io/pdb.hpp"
#include "io/trr.hpp"
#include "io/xdr.hpp"
#include "io/xtc.hpp"

namespace wavemd::io {

struct TrajectoryReader::Source {
    std::string name;
    std::string extension;
    std::unique_ptr<InputFile> file;
    std::unique_ptr<XdrReader> binary;
    std::unique_ptr<LineReader> text;
    Tensor lastBox;
    bool hasFrames = false;

    void open(std::span<const unsigned char> bytes) {
        extension = extensionOf(name);
        if (extension == ".xtc" || extension == ".trr") {
            binary = std::make_unique<XdrReader>(bytes, name);
        } else if (extension == ".gro" || extension == ".pdb") {
            text = std::make_unique<LineReader>(asText(bytes), name);
        } else {
            failToRead(name, "wavemd reads frames from .xtc, .trr, .gro and .pdb files; gmx trjconv converts others");
        }
    }

    std::optional<Frame> read() const {
        if (binary ? binary->remaining() == 0 : text->atEnd()) return std::nullopt;
        if (binary) return extension == ".xtc" ? readXtcFrame(*binary) : readTrrFrame(*binary);
        if (extension == ".gro") return readGroFrame(*text);
        Frame frame = readPdbFrame(*text);
        if (frame.x.empty()) return std::nullopt;
        if (frame.box == Tensor{}) frame.box = lastBox;  // one CRYST1 record may serve all models
        return frame;
    }
};

TrajectoryReader::TrajectoryReader(const std::string& path) : source_(std::make_unique<Source>()) {
    source_->name = path;
    source_->file = std::make_unique<InputFile>(path);
    source_->open(source_->file->bytes());
}

TrajectoryReader::TrajectoryReader(std::span<const unsigned char> bytes, const std::string& name)
    : source_(std::make_unique<Source>()) {
    source_->name = name;
    source_->open(bytes);
}

TrajectoryReader::~TrajectoryReader() = default;

std::optional<Frame> TrajectoryReader::next() {
    std::optional<Frame> frame = source_->read();
    if (!frame) {
        if (!source_->hasFrames) failToRead(source_->name, "it holds no atoms");
        return frame;
    }
    if (!std::isfinite(frame->time + norm2(frame->box.x) + norm2(frame->box.y) + norm2(frame->box.z))) {
        failToRead(source_->name, "the file is damaged: a frame's time or box is not finite");
    }
    source_->hasFrames = true;
    source_->lastBox = frame->box;
    return frame;
}

std::vector<Frame> readFrames(const std::string& path) {
    TrajectoryReader reader(path);
    std::vector<Frame> frames;
    while (std::optional<Frame> frame = reader.next()) frames.push_back(std::move(*frame));
    return frames;
}

}  // namespace wavemd::io
