#include "md/forces/pme/influence.hpp"

#include <complex>

#include "md/forces/pme/splines.hpp"

namespace wavemd::md {

std::vector<double> splineModuli(int size, int order) {
    const auto spline = splineOfOrder(order, 0.);
    std::vector<double> moduli(size);
    for (int m = 0; m < size; ++m) {
        std::complex<double> sum;
        for (int k = 0; k < order; ++k) sum += spline.weights[k] * std::polar(1., 2 * std::numbers::pi * m * k / size);
        moduli[m] = std::norm(sum);
    }
    // An odd order has a zero at the highest frequency, which takes the value of its neighbours.
    if (order % 2 == 1 && size % 2 == 0) moduli[size / 2] = moduli[size / 2 - 1];
    return moduli;
}

}  // namespace wavemd::md
