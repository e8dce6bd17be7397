#include "gpu/fft/stages_device.hpp"

namespace wavemd::gpu::fft {
namespace {

/// Maps a tile's elements, counted row by row, to shared memory and to the grid.
struct TilePlaces {
    WAVEMD_DEVICE TilePlaces(const TilePass& pass, int tile) : columns(pass.columns) {
        const int band = pass.tilesAcross.quotientOf(tile);
        origin = band * pass.bandStride + (tile - band * pass.tilesAcross.value) * columns.value;
        tileSkip = pass.pitch - columns.value;
        gridSkip = pass.rowStride - columns.value;
    }

    WAVEMD_DEVICE int inTile(int i) const { return i + columns.quotientOf(i) * tileSkip; }
    WAVEMD_DEVICE int inGrid(int i) const { return origin + i + columns.quotientOf(i) * gridSkip; }

    Divisor columns;
    int origin, tileSkip, gridSkip;
};

WAVEMD_DEVICE void loadTile(const Thread& thread, const TilePass& a, const TilePlaces& at, const SharedTile& tile) {
    if (a.input.empty()) {
        loadInBatches(
            thread.inBlock(), a.elements, thread.blockSize(), [&](int i) { return a.work[at.inGrid(i)]; },
            [&](int i, Complex value) { tile.values[at.inTile(i)] = value; });
    } else if (a.packed) {
        const DeviceSpan<Int2> input = a.input.viewAs<Int2>();
        loadInBatches(
            thread.inBlock(), a.elements, thread.blockSize(), [&](int i) { return input[at.inGrid(i)]; },
            [&](int i, Int2 value) {
                tile.values[at.inTile(i)] = Complex{static_cast<float>(value.x), static_cast<float>(value.y)} * a.scale;
                input[at.inGrid(i)] = {};
            });
    } else {
        WAVEMD_NO_UNROLL
        for (int i = thread.inBlock(); i < a.elements; i += thread.blockSize()) {
            tile.values[at.inTile(i)] = {static_cast<float>(a.input[at.inGrid(i)]) * a.scale, 0};
            a.input[at.inGrid(i)] = 0;
        }
    }
}

WAVEMD_DEVICE void storeTile(const Thread& thread, const TilePass& a, const TilePlaces& at, const SharedTile& tile) {
    if (a.output.empty() || a.packed) {
        // A packed grid is worked on in the output itself, and its last pass undoes the conjugation.
        const float sign = a.output.empty() ? 1.0F : -1.0F;
        for (int i = thread.inBlock(); i < a.elements; i += thread.blockSize()) {
            const Complex value = tile.values[at.inTile(i)];
            a.work[at.inGrid(i)] = {value.x, sign * value.y};
        }
    } else {
        WAVEMD_NO_UNROLL
        for (int i = thread.inBlock(); i < a.elements; i += thread.blockSize()) {
            a.output[at.inGrid(i)] = tile.values[at.inTile(i)].x;
        }
    }
}

struct TransformTilesBody {
    using Arguments = TilePass;
    static constexpr int blockSize = 256;
    static constexpr int blocksPerMultiprocessor = 4;
    static constexpr bool startsEarly = true;

    static WAVEMD_DEVICE void run(const Thread& thread, const Arguments& a) {
        const SharedTile tile(thread, a.stages);
        const TilePlaces at(a, thread.block());
        const TableCopy table(thread, a.stages);
        loadTile(thread, a, at, tile);
        table.finish(thread, a.stages, tile);
        runStages(thread, a.stages, tile, a.backward);
        storeTile(thread, a, at, tile);
    }
};

struct TransformRoutedTilesBody : TransformTilesBody {
    using Arguments = RoutedTilePass;

    static WAVEMD_DEVICE void run(const Thread& thread, const Arguments& a) {
        const SharedTile tile(thread, a.stages);
        const TilePlaces at(a, thread.block());
        const TableCopy table(thread, a.stages);
        const int plane = a.tilesAcross.quotientOf(thread.block());
        const auto routed = [&](int i) {
            const Int2 route = a.routes.ofPlace[at.inGrid(i) - plane * a.bandStride];
            return route.x + plane * route.y;
        };
        if (a.backward) {
            loadInBatches(
                thread.inBlock(), a.elements, thread.blockSize(), [&](int i) { return a.routes.values[routed(i)]; },
                [&](int i, Complex value) { tile.values[at.inTile(i)] = value; });
        } else {
            loadTile(thread, a, at, tile);
        }
        table.finish(thread, a.stages, tile);
        runStages(thread, a.stages, tile, a.backward);
        if (a.backward) return storeTile(thread, a, at, tile);
        loadInBatches(thread.inBlock(), a.elements, thread.blockSize(), routed,
                      [&](int i, int place) { a.routes.values[place] = tile.values[at.inTile(i)]; });
    }
};

const Registration<TransformTilesBody> transformTiles("fft.tiles");
const Registration<TransformRoutedTilesBody> transformRoutedTiles("domain.tiles");

}  // namespace
}  // namespace wavemd::gpu::fft
