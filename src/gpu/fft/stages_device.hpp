#pragma once

// Transforms of the lines of a tile in shared memory.

#include "gpu/fft/butterfly_device.hpp"
#include "gpu/fft/passes.hpp"
#include "gpu/loads_device.hpp"

namespace wavemd::gpu::fft {

struct SharedTile {
    SharedSpan<Complex> table, values, scratch;

    WAVEMD_DEVICE SharedTile(const Thread& thread, const Stages& stages) {
        const SharedSpan<Complex> all = thread.dynamicShared<Complex>();
        const int tableSize = static_cast<int>(stages.table.size());
        table = all.subspan(0, tableSize);
        values = all.subspan(tableSize, stages.tileSize);
        scratch = all.subspan(tableSize + stages.tileSize, all.size() - tableSize - stages.tileSize);
    }
};

/// A block's copy of the table. Its first load is in flight while the tile is loaded.
class TableCopy {
public:
    WAVEMD_DEVICE TableCopy(const Thread& thread, const Stages& stages)
        : size_(static_cast<int>(stages.table.size())), first_(stages.table[std::min(thread.inBlock(), size_ - 1)]) {}

    WAVEMD_DEVICE void finish(const Thread& thread, const Stages& stages, const SharedTile& tile) const {
        if (thread.inBlock() < size_) tile.table[thread.inBlock()] = first_;
        WAVEMD_NO_UNROLL
        for (int i = thread.inBlock() + thread.blockSize(); i < size_; i += thread.blockSize()) {
            tile.table[i] = stages.table[i];
        }
    }

private:
    int size_;
    Complex first_;
};

/// Where a butterfly's values lie in the tile. Neighbouring threads take neighbouring lines.
struct Butterfly {
    int first, step, twiddleStep;

    WAVEMD_DEVICE Butterfly(const Stage& stage, int radix, int index) {
        const int inLine = stage.lines.quotientOf(index);
        const int line = index - inLine * stage.lines.value;
        const int group = stage.gap.quotientOf(inLine);
        const int offset = inLine - group * stage.gap.value;
        first = line * stage.lineStride + (group * stage.gap.value * radix + offset) * stage.elementStride;
        step = stage.gap.value * stage.elementStride;
        twiddleStep = offset * stage.twiddleStep;
    }
};

/// Where in the table the twiddles before and after a butterfly start, or -1. As two numbers they do not tempt the
/// compiler to keep one set of addresses in registers across the butterfly.
struct Twiddling {
    int before, after;

    WAVEMD_DEVICE Twiddling(const Stage& stage, bool backward)
        : before(stage.gap.value > 1 && backward ? stage.firstTwiddle : -1),
          after(stage.gap.value > 1 && !backward ? stage.firstTwiddle : -1) {}
};

template <int Radix>
WAVEMD_DEVICE void twiddle(std::array<Complex, Radix>& v, const SharedSpan<Complex>& table, int first, int step) {
    WAVEMD_UNROLL
    for (int r = 1; r < Radix; ++r) v[r] = v[r] * table[first += step];
}

template <int Radix>
WAVEMD_DEVICE void runRegisterStage(const Thread& thread, const Stage& stage, const SharedTile& tile,
                                    const Twiddling& twiddling) {
    WAVEMD_NO_UNROLL
    for (int index = thread.inBlock(); index < stage.butterflies; index += thread.blockSize()) {
        const Butterfly at(stage, Radix, index);
        std::array<Complex, Radix> v;
        WAVEMD_UNROLL
        for (int r = 0, i = at.first; r < Radix; ++r, i += at.step) v[r] = tile.values[i];
        if (twiddling.before >= 0) twiddle<Radix>(v, tile.table, twiddling.before, at.twiddleStep);
        transform<Radix>(v);
        // nvcc would otherwise keep more than the step across the butterfly, and spill it.
        if (twiddling.after >= 0) twiddle<Radix>(v, tile.table, twiddling.after, loadHere(at.twiddleStep));
        WAVEMD_UNROLL
        for (int r = 0, i = at.first; r < Radix; ++r, i += at.step) tile.values[i] = v[r];
    }
}

/// Any odd radix, by the sums of transformOdd(). A thread takes a place of a butterfly and its mirror image.
WAVEMD_DEVICE void runGeneralStage(const Thread& thread, const Stage& stage, const SharedTile& tile, bool backward) {
    const int radix = stage.radix;
    const int half = radix / 2;
    const auto forEachPlace = [&](const auto& work) {
        WAVEMD_NO_UNROLL
        for (int item = thread.inBlock(); item < stage.butterflies * (half + 1); item += thread.blockSize()) {
            const int place = item / stage.butterflies;
            work(Butterfly(stage, radix, item - place * stage.butterflies), place, place == 0 ? 0 : radix - place);
        }
    };
    const auto twiddleOf = [&](const Butterfly& at, int place, bool applies) {
        return tile.table[stage.firstTwiddle + (applies ? place * at.twiddleStep : 0)];
    };
    forEachPlace([&](const Butterfly& at, int j, int mirror) {
        const Complex here = tile.values[at.first + j * at.step] * twiddleOf(at, j, backward);
        const Complex there = tile.values[at.first + mirror * at.step] * twiddleOf(at, mirror, backward);
        tile.scratch[at.first + mirror * at.step] = here - there;
        tile.scratch[at.first + j * at.step] = j == 0 ? here : here + there;
    });
    thread.syncBlock();
    const int rootStep = stage.twiddleStep * stage.gap.value;
    forEachPlace([&](const Butterfly& at, int k, int mirror) {
        Complex cosines = tile.scratch[at.first];
        Complex sines{};
        WAVEMD_NO_UNROLL
        for (int j = 1, turn = k; j <= half; ++j, turn += turn + k < radix ? k : k - radix) {
            const Complex root = tile.table[stage.firstTwiddle + turn * rootStep];
            cosines = cosines + tile.scratch[at.first + j * at.step] * root.x;
            sines = sines + tile.scratch[at.first + (radix - j) * at.step] * root.y;
        }
        tile.values[at.first + k * at.step] = (cosines - timesMinusI(sines)) * twiddleOf(at, k, !backward);
        tile.values[at.first + mirror * at.step] = (cosines + timesMinusI(sines)) * twiddleOf(at, mirror, !backward);
    });
}

/// Starts and ends with a barrier.
WAVEMD_DEVICE void runStages(const Thread& thread, const Stages& stages, const SharedTile& tile, bool backward) {
    WAVEMD_NO_UNROLL
    for (int i = 0; i < stages.count; ++i) {
        const Stage stage = stages.list[backward ? stages.count - 1 - i : i];
        const Twiddling twiddling(stage, backward);
        thread.syncBlock();
        switch (stage.radix) {
            case 2: runRegisterStage<2>(thread, stage, tile, twiddling); break;
            case 3: runRegisterStage<3>(thread, stage, tile, twiddling); break;
            case 4: runRegisterStage<4>(thread, stage, tile, twiddling); break;
            case 5: runRegisterStage<5>(thread, stage, tile, twiddling); break;
            case 6: runRegisterStage<6>(thread, stage, tile, twiddling); break;
            case 7: runRegisterStage<7>(thread, stage, tile, twiddling); break;
            case 8: runRegisterStage<8>(thread, stage, tile, twiddling); break;
            case 9: runRegisterStage<9>(thread, stage, tile, twiddling); break;
            case 10: runRegisterStage<10>(thread, stage, tile, twiddling); break;
            case 11: runRegisterStage<11>(thread, stage, tile, twiddling); break;
            case 12: runRegisterStage<12>(thread, stage, tile, twiddling); break;
            case 13: runRegisterStage<13>(thread, stage, tile, twiddling); break;
            case 16: runRegisterStage<16>(thread, stage, tile, twiddling); break;
            default: runGeneralStage(thread, stage, tile, backward);
        }
    }
    thread.syncBlock();
}

}  // namespace wavemd::gpu::fft
