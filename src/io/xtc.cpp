#include "io/xtc.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "base/error.hpp"
#include "io/bit_stream.hpp"
#include "io/xdr.hpp"

// Positions are rounded to integers. The stream holds leaders, each stored in full and followed by a run of up to eight
// atoms that are stored as small steps from the one before. The width of a step adapts as the stream goes on. A leader
// that has a run changes places with its first member, which puts the oxygen of a water between its hydrogens.
namespace wavemd::io {
namespace {

constexpr int xtcMagic = 1995;
constexpr int mostUncompressedAtoms = 9;
constexpr int longestRun = 8;
constexpr int runHeaderBits = 5;
constexpr int largestRounded = (1 << 30) - 1;  // differences fit an int

/// The format's table: with n bits for a step, each of its three components has stepRanges[n] values.
constexpr auto stepRanges = std::to_array<int>(
    {0,       0,       0,       0,       0,        0,        0,       0,       0,       8,       10,
     12,      16,      20,      25,      32,       40,       50,      64,      80,      101,     128,
     161,     203,     256,     322,     406,      512,      645,     812,     1024,    1290,    1625,
     2048,    2580,    3250,    4096,    5060,     6501,     8192,    10321,   13003,   16384,   20642,
     26007,   32768,   41285,   52015,   65536,    82570,    104031,  131072,  165140,  208063,  262144,
     330280,  416127,  524287,  660561,  832255,   1048576,  1321122, 1664510, 2097152, 2642245, 3329021,
     4194304, 5284491, 6658042, 8388607, 10568983, 13316085, 16777216});
constexpr int narrowestStep = 9;
constexpr int widestStep = stepRanges.size() - 1;

int stepReach(int bits) { return stepRanges[bits] / 2; }

/// Three integers in a box, stored as one number with three digits.
struct Packing {
    Int3 lowest;
    Int3 range;
    int bits = 0;  // 0: the box is so large that the three are stored apart

    static Packing ofSteps(int bits) {
        return {Int3{1, 1, 1} * -stepReach(bits), Int3{1, 1, 1} * stepRanges[bits], bits};
    }

    static Packing between(const Int3& lowest, const Int3& highest) {
        const Int3 range = highest - lowest + Int3{1, 1, 1};
        Packing packing{lowest, range};
        if (std::max({range.x, range.y, range.z}) >= 1 << 24) return packing;
        for (WideInteger count = WideInteger(range.x) * range.y * range.z; count > 0; count >>= 1U) ++packing.bits;
        return packing;
    }

    int bitsAlong(int axis) const { return static_cast<int>(std::bit_width(static_cast<unsigned>(range[axis]))); }

    void write(BitWriter& out, const Int3& value) const {
        const auto digits = (value - lowest).as<std::uint64_t>();
        if (bits > 0) {
            out.putLowByteFirst(WideInteger(digits.x * range.y + digits.y) * range.z + digits.z, bits);
            return;
        }
        for (int axis = 0; axis < 3; ++axis) out.put(static_cast<std::uint32_t>(digits[axis]), bitsAlong(axis));
    }

    Vec3<std::int64_t> read(BitReader& in) const {
        if (bits == 0)
            return lowest.as<std::int64_t>() +
                   Vec3<std::int64_t>{in.get(bitsAlong(0)), in.get(bitsAlong(1)), in.get(bitsAlong(2))};
        const WideInteger number = in.getLowByteFirst(bits);
        const auto upper = static_cast<std::int64_t>(number / range.z);
        return lowest.as<std::int64_t>() +
               Vec3<std::int64_t>{upper / range.y, upper % range.y, static_cast<std::int64_t>(number % range.z)};
    }
};

std::vector<Int3> roundPositions(const FrameView& frame, float precision) {
    std::vector<Int3> rounded(frame.x.size());
    for (std::size_t atom = 0; atom < rounded.size(); ++atom) {
        for (int axis = 0; axis < 3; ++axis) {
            const float exact = frame.x[atom][axis] * precision;
            if (!(std::abs(exact) < static_cast<float>(largestRounded))) {
                throw Error(
                    fmt::format("At step {}, atom {} of the .xtc frame has the coordinate {} nm, which "
                                "compressed-x-precision = {} cannot store. The system has probably blown up.",
                                frame.step, atom + 1, frame.x[atom][axis], precision));
            }
            rounded[atom][axis] = static_cast<int>(exact + std::copysign(0.5F, exact));
        }
    }
    return rounded;
}

bool isWithin(const Int3& step, int reach) {
    return std::max({std::abs(step.x), std::abs(step.y), std::abs(step.z)}) < reach;
}

/// The width that holds the shortest step between neighbours.
int firstStepBits(std::span<const Int3> atoms) {
    std::int64_t shortest = stepRanges.back();
    for (std::size_t i = 1; i < atoms.size(); ++i) {
        const auto step = (atoms[i] - atoms[i - 1]).as<std::int64_t>();
        shortest = std::min(shortest, std::abs(step.x) + std::abs(step.y) + std::abs(step.z));
    }
    return static_cast<int>(std::lower_bound(stepRanges.begin() + narrowestStep, stepRanges.end(), shortest) -
                            stepRanges.begin());
}

class Compressor {
public:
    Compressor(std::span<Int3> atoms, const Packing& leaders, int stepBits)
        : atoms_(atoms),
          leaders_(leaders),
          stepBits_(stepBits),
          mostBits_(std::min(widestStep, stepBits + adaptation)) {}

    std::string compress() {
        for (std::size_t leader = 0; leader < atoms_.size();) leader += 1 + writeRun(leader);
        return out_.finish();
    }

private:
    static constexpr int adaptation = 8;  // bits by which a step may widen

    /// Returns the run's length.
    int writeRun(std::size_t leader) {
        const bool widen =
            stepBits_ < mostBits_ && leader > 0 && isWithin(atoms_[leader] - atoms_[leader - 1], stepReach(mostBits_));
        const int length = formRun(leader);
        const int change = widen ? 1 : canNarrow(leader, length) ? -1 : 0;
        leaders_.write(out_, atoms_[leader]);
        const bool hasHeader = length != lastLength_ || change != 0;
        out_.put(hasHeader ? 1 : 0, 1);
        if (hasHeader) out_.put(3 * length + change + 1, runHeaderBits);
        const Packing steps = Packing::ofSteps(stepBits_);
        for (int i = 1; i <= length; ++i) steps.write(out_, stepTo(leader + i));
        lastLength_ = length;
        stepBits_ += change;
        return length;
    }

    int formRun(std::size_t leader) {
        int length = 0;
        while (length < longestRun && leader + length + 1 < atoms_.size() &&
               isWithin(stepTo(leader + length + 1), stepReach(stepBits_))) {
            if (++length == 1) std::swap(atoms_[leader], atoms_[leader + 1]);
        }
        return length;
    }

    bool canNarrow(std::size_t leader, int length) const {
        if (length == 0 || stepBits_ <= mostBits_ - adaptation) return false;
        const std::int64_t reach = stepReach(stepBits_ - 1);
        for (int i = 1; i <= length; ++i) {
            if (norm2(stepTo(leader + i).as<std::int64_t>()) >= reach * reach) return false;
        }
        return true;
    }

    Int3 stepTo(std::size_t atom) const { return atoms_[atom] - atoms_[atom - 1]; }

    std::span<Int3> atoms_;
    Packing leaders_;
    int stepBits_;
    int mostBits_;
    int lastLength_ = -1;
    BitWriter out_;
};

void writeCompressed(XdrWriter& out, std::vector<Int3> atoms) {
    Int3 lowest = atoms[0];
    Int3 highest = atoms[0];
    for (const Int3& atom : atoms) {
        lowest = {std::min(lowest.x, atom.x), std::min(lowest.y, atom.y), std::min(lowest.z, atom.z)};
        highest = {std::max(highest.x, atom.x), std::max(highest.y, atom.y), std::max(highest.z, atom.z)};
    }
    const int stepBits = firstStepBits(atoms);
    for (const int value : {lowest.x, lowest.y, lowest.z, highest.x, highest.y, highest.z, stepBits})
        out.integer(value);
    out.plainString(Compressor(atoms, Packing::between(lowest, highest), stepBits).compress());
}

Packing readLeaderPacking(XdrReader& in) {
    const Int3 lowest{in.integer(), in.integer(), in.integer()};
    const Int3 highest{in.integer(), in.integer(), in.integer()};
    for (int axis = 0; axis < 3; ++axis) {
        const std::int64_t extent = std::int64_t{highest[axis]} - lowest[axis];
        in.require(extent >= 0 && extent <= std::int64_t{2} * largestRounded, "the range of the positions");
    }
    return Packing::between(lowest, highest);
}

std::vector<Float3> readCompressed(XdrReader& in, std::size_t atomCount) {
    constexpr std::size_t mostAtomsPerByte = 4;
    constexpr float coarsestPrecision = 1e-9F;
    const float precision = in.float32();
    in.require(std::isfinite(precision) && precision > coarsestPrecision, "the precision");
    const Packing leaders = readLeaderPacking(in);
    int stepBits = in.integer();
    const std::span<const unsigned char> bytes = in.opaque(in.count(1));
    in.require(atomCount <= mostAtomsPerByte * bytes.size(), "the number of atoms");

    BitReader bits(bytes);
    std::vector<Float3> x;
    x.reserve(atomCount);
    for (std::size_t length = 0; x.size() < atomCount;) {
        Vec3<std::int64_t> atom = leaders.read(bits);
        const std::size_t header = bits.get(1) != 0 ? bits.get(runHeaderBits) : 3 * length + 1;
        length = header / 3;
        in.require(stepBits >= narrowestStep && stepBits <= widestStep && x.size() + length < atomCount,
                   "a compressed run");
        x.push_back(atom.as<float>() * (1 / precision));
        for (std::size_t i = 0; i < length; ++i) {
            atom += Packing::ofSteps(stepBits).read(bits);
            x.push_back(atom.as<float>() * (1 / precision));
            if (i == 0) std::swap(x.back(), x[x.size() - 2]);
        }
        stepBits += static_cast<int>(header % 3) - 1;
    }
    in.require(!bits.overran(), "the length of the compressed positions");
    return x;
}

}  // namespace

std::string encodeXtc(const FrameView& frame, double precision) {
    XdrWriter out;
    out.integer(xtcMagic);
    out.integer(std::ssize(frame.x));
    out.integer(frame.step);
    out.real(frame.time);
    out.tensor(frame.box);
    out.integer(std::ssize(frame.x));
    if (frame.x.size() <= mostUncompressedAtoms) {
        out.vectors(frame.x);
    } else {
        out.real(precision);
        writeCompressed(out, roundPositions(frame, static_cast<float>(precision)));
    }
    return out.take();
}

Frame readXtcFrame(XdrReader& in) {
    if (in.integer() != xtcMagic) in.fail("it is not an .xtc file, or a frame of it is damaged");
    const int atomCount = in.integer();
    Frame frame{.step = in.integer(), .time = in.float32(), .hasStep = true, .hasTime = true, .box = in.tensor()};
    in.require(atomCount >= 0 && in.integer() == atomCount, "the number of atoms");
    frame.x = atomCount <= mostUncompressedAtoms ? in.vectors(atomCount) : readCompressed(in, atomCount);
    return frame;
}

}  // namespace wavemd::io
