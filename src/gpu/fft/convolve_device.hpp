#pragma once

// The middle pass of a Convolution, which its user compiles around a solver in a kernel source of their own:
//
//   struct Solver {
//       using Parameters = ...;              // plain data, as given to Convolution::run()
//       static constexpr int sumCount = 7;   // may be 0
//       WAVEMD_DEVICE explicit Solver(const Parameters&);  // once a thread
//       // Called once for each 0 <= kx < nx, 0 <= ky < ny, 0 <= kz <= nz / 2.
//       WAVEMD_DEVICE float factor(int kx, int ky, int kz, float squaredMagnitude, std::array<float, sumCount>&) const;
//       static WAVEMD_DEVICE Sum& sumAt(const Parameters&, int k);  // unless sumCount is 0
//   };
//   const gpu::fft::ConvolveRegistration<Solver> registration("stage.kernel");  // with its CPU twin

#include "gpu/fft/stages_device.hpp"

#ifndef WAVEMD_GPU_COMPILER
#include "gpu/fft/convolve_twin.hpp"
#endif

namespace wavemd::gpu::fft {

template <class Solver>
struct ConvolveBody {
    using Arguments = Convolve<typename Solver::Parameters>;
    using Sums = std::array<float, Solver::sumCount>;
    static constexpr int blockSize = SpectrumPass::threads;
    static constexpr int blocksPerMultiprocessor = Solver::sumCount == 0 ? 3 : 2;
    static constexpr bool startsEarly = true;
    using Shared = BlockSums<(Solver::sumCount > 0 ? Solver::sumCount : 1), blockSize>;

    static WAVEMD_DEVICE Sum& sumAt(const Arguments& a, int k) { return Solver::sumAt(a.parameters, k); }

    /// The tile has a row for each x. Its first columns are the block's lines, and the rest their mirror images.
    static WAVEMD_DEVICE void run(const Thread& thread, const Arguments& a, [[maybe_unused]] Shared& shared) {
        const SpectrumPass& pass = a.pass;
        const int pairs = 1 << pass.pairShift;
        const LinePair pair = pass.pairs[thread.block() * pairs + (thread.inBlock() & (pairs - 1))];
        const SharedTile tile(thread, pass.stages);
        const TableCopy table(thread, pass.stages);
        const Solver solver(a.parameters);

        const int column = thread.inBlock() & (2 * pairs - 1);
        const int line = column < pairs ? pair.line : pair.mirror != pair.line ? pair.mirror : -1;
        const int firstRow = line >= 0 ? thread.inBlock() >> (pass.pairShift + 1) : pass.size.x;
        const int rowStep = blockSize >> (pass.pairShift + 1);
        const Complex rootZ = pass.rootsZ[pair.kz];
        loadInBatches(
            firstRow, pass.size.x, rowStep, [&](int x) { return pass.work[x * pass.planeStride + line]; },
            [&](int x, Complex value) { tile.values[2 * pairs * x + column] = value; });
        table.finish(thread, pass.stages, tile);

        Sums sums{};
        WAVEMD_NO_UNROLL
        for (int direction = 0; direction < 2; ++direction) {  // a loop, so that the stages are compiled once
            runStages(thread, pass.stages, tile, direction == 1);
            if (direction == 0 && pair.line >= 0) multiplyPair(thread, pass, pair, rootZ, tile, solver, sums);
        }

        for (int x = firstRow; x < pass.size.x; x += rowStep) {
            pass.work[x * pass.planeStride + line] = tile.values[2 * pairs * x + column];
        }
        if constexpr (Solver::sumCount > 0) addAcrossBlock<ConvolveBody>(thread, a, sums, shared);
    }

private:
    static WAVEMD_DEVICE void multiplyPair(const Thread& thread, const SpectrumPass& pass, const LinePair& pair,
                                           Complex rootZ, const SharedTile& tile, const Solver& solver, Sums& sums) {
        const int pairs = 1 << pass.pairShift;
        const int column = thread.inBlock() & (pairs - 1);
        const bool ownMirror = pair.line == pair.mirror;
        const int end = ownMirror ? pass.size.x / 2 + 1 : pass.size.x;
        WAVEMD_NO_UNROLL
        for (int kx = thread.inBlock() >> pass.pairShift; kx < end; kx += blockSize >> pass.pairShift) {
            const Int2 rows = bitCast<Int2>(tile.table[pass.firstPlace + kx]);
            Complex& here = tile.values[2 * pairs * rows.x + column];
            Complex& there = tile.values[2 * pairs * rows.y + column + (ownMirror ? 0 : pairs)];
            const Int3 k{kx, pair.ky, pair.kz};
            const Int2 minusK{kx == 0 ? 0 : pass.size.x - kx, pair.mirrorKy};
            const bool samePoint = ownMirror && minusK.x == kx;
            if (pass.size.z % 2 == 0) {
                multiplyPacked(here, there, {k, minusK, samePoint, solver, sums}, rootZ, pass.size.z / 2);
            } else {
                const Complex value = here;
                const Factors factors{k, minusK, samePoint, solver, sums};
                there = value * factors.direct(squaredMagnitude(value));
                here = conjugate(there);
            }
        }
    }

    /// The planes kz = 0 and kz = nz / 2 of the half spectrum hold both k and -k. A real result takes the mean of their
    /// factors, which can differ at the Nyquist frequency.
    struct Factors {
        Int3 k;
        Int2 minusK;
        bool samePoint;
        const Solver& solver;
        Sums& sums;

        WAVEMD_DEVICE float direct(float squared) const {
            const float factor = solver.factor(k.x, k.y, k.z, squared, sums);
            if (k.z != 0 || samePoint) return factor;
            return 0.5F * (factor + solver.factor(minusK.x, minusK.y, 0, squared, sums));
        }

        /// At (kx, ky, kz + depth), which the half spectrum holds as its mirror image.
        WAVEMD_DEVICE float shifted(float squared, int depth) const {
            const float factor = solver.factor(minusK.x, minusK.y, depth - k.z, squared, sums);
            if (k.z != 0 || samePoint) return factor;
            return 0.5F * (factor + solver.factor(k.x, k.y, depth, squared, sums));
        }
    };

    /// With E and O the spectra of the even and odd z, C(k) = E + i O and conj C(-k) = E - i O. The real grid's
    /// spectrum is E + w O at kz and E - w O at kz + depth, with w = exp(-2 pi i kz / nz). The results are left
    /// conjugated.
    static WAVEMD_DEVICE void multiplyPacked(Complex& here, Complex& there, const Factors& factors, Complex w,
                                             int depth) {
        const Complex value = here * 0.5F;
        const Complex mirrored = conjugate(there) * 0.5F;
        const Complex even = value + mirrored;
        const Complex turnedOdd = timesMinusI(value - mirrored) * w;
        const Complex low = even + turnedOdd;
        const Complex high = even - turnedOdd;
        const float lowFactor = factors.direct(squaredMagnitude(low));
        const float highFactor =
            factors.samePoint && factors.k.z != 0 ? lowFactor : factors.shifted(squaredMagnitude(high), depth);
        const Complex newEven = low * lowFactor + high * highFactor;
        const Complex minusIOdd = timesMinusI((low * lowFactor - high * highFactor) * conjugate(w));
        there = newEven + minusIOdd;
        here = conjugate(newEven - minusIOdd);
    }
};

template <class Solver>
class ConvolveRegistration {
public:
    explicit ConvolveRegistration(const char* name) noexcept : kernel_(name) {}

private:
    Registration<ConvolveBody<Solver>> kernel_;
#ifndef WAVEMD_GPU_COMPILER
    CpuTwin<Convolve<typename Solver::Parameters>> twin_{&convolveOnCpu<Solver>};
#endif
};

}  // namespace wavemd::gpu::fft
