#pragma once

// Small discrete Fourier transforms in registers.

#include <numbers>

#include "gpu/kernel.hpp"

namespace wavemd::gpu::fft {

using Complex = Float2;

WAVEMD_DEVICE Complex operator+(Complex a, Complex b) { return {a.x + b.x, a.y + b.y}; }
WAVEMD_DEVICE Complex operator-(Complex a, Complex b) { return {a.x - b.x, a.y - b.y}; }
WAVEMD_DEVICE Complex operator*(Complex a, float s) { return {a.x * s, a.y * s}; }
WAVEMD_DEVICE Complex operator*(Complex a, Complex b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }
WAVEMD_DEVICE Complex conjugate(Complex a) { return {a.x, -a.y}; }
WAVEMD_DEVICE Complex timesMinusI(Complex a) { return {a.y, -a.x}; }
WAVEMD_DEVICE float squaredMagnitude(Complex a) { return a.x * a.x + a.y * a.y; }

/// exp(-2 pi i k / N) for each k, by its Taylor series, since std::cos is not constexpr.
template <int N>
struct UnitRoots {
    std::array<Complex, N> of{};

    WAVEMD_HOST_DEVICE constexpr UnitRoots() {
        for (int k = 0; k < N; ++k) {
            const double angle = -2 * std::numbers::pi * k / N;
            double cosine = 0;
            double sine = 0;
            double term = 1;
            for (int power = 0; power < 48; power += 2) {
                cosine += term;
                term *= angle / (power + 1);
                sine += term;
                term *= -angle / (power + 2);
            }
            of[k] = {static_cast<float>(cosine), static_cast<float>(sine)};
        }
    }
};

/// Terms j and N - j share a cosine and a sine, which halves the work.
template <int N>
WAVEMD_DEVICE void transformOdd(std::array<Complex, N>& v) {
    constexpr UnitRoots<N> roots;
    constexpr int half = N / 2;
    const Complex first = v[0];
    std::array<Complex, half + 1> sums;
    std::array<Complex, half + 1> differences;
    WAVEMD_UNROLL
    for (int j = 1; j <= half; ++j) {
        sums[j] = v[j] + v[N - j];
        differences[j] = v[j] - v[N - j];
        v[0] = v[0] + sums[j];
    }
    WAVEMD_UNROLL
    for (int k = 1; k <= half; ++k) {
        Complex cosines = first + sums[1] * roots.of[k].x;
        Complex sines = differences[1] * roots.of[k].y;
        WAVEMD_UNROLL
        for (int j = 2; j <= half; ++j) {
            cosines = cosines + sums[j] * roots.of[j * k % N].x;
            sines = sines + differences[j] * roots.of[j * k % N].y;
        }
        v[k] = cosines - timesMinusI(sines);
        v[N - k] = cosines + timesMinusI(sines);
    }
}

/// v[k] = sum over j of v[j] exp(-2 pi i j k / N).
template <int N>
WAVEMD_DEVICE void transform(std::array<Complex, N>& v) {
    if constexpr (N % 2 == 0) {
        constexpr UnitRoots<N> roots;
        std::array<Complex, N / 2> even;
        std::array<Complex, N / 2> odd;
        WAVEMD_UNROLL
        for (int j = 0; j < N / 2; ++j) {
            even[j] = v[2 * j];
            odd[j] = v[2 * j + 1];
        }
        transform<N / 2>(even);
        transform<N / 2>(odd);
        WAVEMD_UNROLL
        for (int k = 0; k < N / 2; ++k) {
            const Complex turned = k == 0 ? odd[k] : 4 * k == N ? timesMinusI(odd[k]) : odd[k] * roots.of[k];
            v[k] = even[k] + turned;
            v[k + N / 2] = even[k] - turned;
        }
    } else if constexpr (N > 1) {
        transformOdd<N>(v);
    }
}

}  // namespace wavemd::gpu::fft
