#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/vector.hpp"
#include "gpu/device.hpp"

namespace wavemd::verify {

/// Values that a check compares. The tolerance that counts is that of the expected side.
struct Quantity {
    std::string name;
    std::vector<double> values;
    double tolerance = 0;
};
using Results = std::vector<Quantity>;

/// The element that lies furthest outside its tolerance, or nearest to it.
struct Deviation {
    std::string quantity;
    std::size_t element = 0;
    double expected = 0, found = 0, tolerance = 0;

    /// Above 1 it is a failure. A value that is not finite gives infinity.
    double shareOfTolerance() const;
    std::string describe() const;
};

Deviation worstDeviation(const Results& found, const Results& expected);

/// x, y and z of each vector in turn.
template <class Real>
std::vector<double> flattened(const std::vector<Vec3<Real>>& vectors) {
    std::vector<double> values;
    for (const Vec3<Real>& v : vectors) values.insert(values.end(), {v.x, v.y, v.z});
    return values;
}

inline std::vector<double> flattened(const Tensor& t) { return flattened(std::vector{t.x, t.y, t.z}); }

double rootMeanSquare(std::span<const double> values);
double sumOfMagnitudes(std::span<const double> values);

/// A piece of work for a device, with an answer that no kernel had a part in.
struct Check {
    std::string name;
    std::vector<std::string> aims;  // patterns of the kernels that it is there for; it may launch others
    std::function<Results(gpu::Device&)> run;
    std::function<Results(const gpu::DeviceProperties&)> expected;
    bool repeatsExactly = false;

    bool aimsAt(const std::string& kernel) const;
};

/// Whether a name matches a pattern with the shell's * ? and [], or one of several with commas between them.
bool matches(const std::string& pattern, const std::string& name);

std::vector<Check> primitiveChecks();
std::vector<Check> pairChecks();
std::vector<Check> meshChecks();
std::vector<Check> forceChecks();
std::vector<Check> updateChecks();
std::vector<Check> pullChecks();
std::vector<Check> alchemyChecks();
std::vector<Check> biasChecks();
std::vector<Check> domainChecks();
std::vector<Check> faultChecks();

}  // namespace wavemd::verify
