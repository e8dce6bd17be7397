#include "io/trr.hpp"

#include <algorithm>
#include <array>

#include "io/xdr.hpp"

namespace wavemd::io {
namespace {

constexpr int trrMagic = 1993;
constexpr std::size_t tensorValues = 9;

}  // namespace

std::string encodeTrr(const FrameView& frame) {
    XdrWriter out;
    out.integer(trrMagic);
    out.string("GMX_trn_file");
    // The sizes of the sections: settings, energies, box, virial, pressure, topology, names, x, v and f.
    for (const int size : {0, 0, int{tensorValues * sizeof(float)}, 0, 0, 0, 0}) out.integer(size);
    for (const auto& values : {frame.x, frame.v, frame.f}) out.integer(static_cast<std::int64_t>(values.size_bytes()));
    out.integer(std::max({std::ssize(frame.x), std::ssize(frame.v), std::ssize(frame.f)}));
    out.integer(frame.step);
    out.integer(0);  // energy terms
    out.real(frame.time);
    out.real(frame.lambda);
    out.tensor(frame.box);
    for (const auto& values : {frame.x, frame.v, frame.f}) out.vectors(values);
    return out.take();
}

Frame readTrrFrame(XdrReader& in) {
    if (in.integer() != trrMagic) in.fail("it is not a .trr file, or a frame of it is damaged");
    in.string();
    std::array<std::size_t, 10> sizes{};
    for (std::size_t& size : sizes) size = static_cast<unsigned>(in.integer());
    const auto [settings, energies, box, virial, pressure, topology, names, x, v, f] = sizes;
    const int atomCount = in.integer();
    in.require(atomCount > 0 && settings + energies + topology + names == 0, "a frame's header");

    const std::size_t atomValues = 3 * static_cast<std::size_t>(atomCount);
    in.setDoublePrecision((box > 0 ? box / tensorValues : std::max({x, v, f}) / atomValues) == sizeof(double));
    const auto isPresent = [&](std::size_t size, std::size_t values) {
        in.require(size == 0 || size == values * in.realSize(), "the size of a frame's section");
        return size > 0;
    };

    Frame frame{.step = in.integer(), .hasStep = true, .hasTime = true};
    in.skipIntegers(1);
    frame.time = in.real();
    frame.lambda = in.real();
    if (isPresent(box, tensorValues)) frame.box = in.tensor();
    if (isPresent(virial, tensorValues)) in.tensor();
    if (isPresent(pressure, tensorValues)) in.tensor();
    if (isPresent(x, atomValues)) frame.x = in.vectors(atomCount);
    if (isPresent(v, atomValues)) frame.v = in.vectors(atomCount);
    if (isPresent(f, atomValues)) frame.f = in.vectors(atomCount);
    return frame;
}

}  // namespace wavemd::io
