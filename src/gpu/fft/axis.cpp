#include "gpu/fft/axis.hpp"

#include <algorithm>
#include <numbers>

#include "base/error.hpp"

namespace wavemd::gpu::fft {
namespace {

/// The fewest radices, and among those the most even ones. They rise, since the last stage needs no twiddles.
std::vector<int> factorise(int n) {
    if (n == 1) return {};
    std::vector<int> best;
    for (const int radix : registerRadices) {
        if (n % radix != 0) continue;
        std::vector<int> radices = factorise(n / radix);
        radices.insert(std::lower_bound(radices.begin(), radices.end(), radix), radix);
        if (best.empty() || radices.size() < best.size() || (radices.size() == best.size() && radices[0] > best[0])) {
            best = radices;
        }
    }
    for (int prime = registerRadices.back() + 1; best.empty(); ++prime) {
        if (n % prime != 0) continue;
        best = factorise(n / prime);
        best.insert(best.begin(), prime);
    }
    return best;
}

}  // namespace

std::vector<Float2> unitRoots(int n) {
    std::vector<Float2> roots(n);
    for (int k = 0; k < n; ++k) {
        const double angle = -2 * std::numbers::pi * k / n;
        roots[k] = {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))};
    }
    return roots;
}

Axis::Axis(int length) : length_(length), radices_(factorise(length)) {}

std::vector<int> Axis::places() const {
    std::vector<int> places(length_);
    for (int k = 0; k < length_; ++k) {
        int digits = k;
        for (const int radix : radices_) {
            places[k] = places[k] * radix + digits % radix;
            digits /= radix;
        }
    }
    return places;
}

bool Axis::needsScratch() const { return !radices_.empty() && radices_.back() > registerRadices.back(); }

void Axis::appendTo(Stages& stages, std::vector<Float2>& table, int lines, int lineStride, int elementStride) const {
    int span = length_;
    for (const int radix : radices_) {
        if (stages.count == Stages::most) throw Error("The FFT grid is too large.");
        stages.list[stages.count++] = {.radix = radix,
                                       .butterflies = lines * (length_ / radix),
                                       .lines = Divisor::of(lines),
                                       .gap = Divisor::of(span / radix),
                                       .lineStride = lineStride,
                                       .elementStride = elementStride,
                                       .firstTwiddle = static_cast<int>(table.size()),
                                       .twiddleStep = length_ / span};
        span /= radix;
    }
    const std::vector<Float2> roots = unitRoots(length_);
    table.insert(table.end(), roots.begin(), roots.end());
}

}  // namespace wavemd::gpu::fft
