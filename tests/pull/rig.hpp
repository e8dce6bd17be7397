#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "md/model/system.hpp"
#include "pull/pull.hpp"

namespace wavemd::pull::test {

/// A device, or none for the reference.
using Backend = std::optional<gpu::DeviceKind>;
std::vector<Backend> allBackends();
std::string backendLabel(const Backend& backend);

/// Atoms with masses and nothing else, and pull settings for them.
struct Scene {
    md::System system;
    Settings settings{.groups = {{}}, .valueInterval = 1, .forceInterval = 1};

    explicit Scene(const Tensor& box = diagonalMatrix<double>({6, 6, 6}));

    /// Adds atoms of mixed masses within `extent` of `centre`, wrapped into the box, and gives their group's number.
    int addGroup(const Double3& centre, int atoms = 5, const Double3& extent = {0.2, 0.2, 0.2});
    CoordinateSettings& addCoordinate(Geometry geometry, std::vector<int> groups, double initial);

    std::vector<Double3> positions() const;
};

/// A seeded value in [-1, 1).
double draw(std::uint64_t& state);

struct Evaluation : md::BiasTotals {
    std::vector<Double3> forces;
};

struct Constrained {
    std::vector<Double3> x, v;
    Tensor virial;
};

/// Calls a Pull as a step would, on any back end. On a device, each search gives the atoms new slots.
class Rig {
public:
    static constexpr int searchInterval = 3;

    Rig(const Backend& backend, const Scene& scene, const State& start = {});
    Rig(const Rig&) = delete;
    Rig& operator=(const Rig&) = delete;
    ~Rig();

    Evaluation evaluate(std::int64_t step, const std::vector<Double3>& x, bool record = true);
    /// After evaluate(). The velocities start as zeros.
    Constrained constrain(const std::vector<Double3>& moved);

    std::vector<Row> rows();
    State state();
    Pull& pull() { return *pull_; }

private:
    struct OnDevice;
    md::Box<double> box_;
    double timeStep_;
    std::unique_ptr<OnDevice> device_;
    std::unique_ptr<Pull> pull_;
    md::ReferenceBias* reference_ = nullptr;
};

/// The first row of a scene's own positions.
Row firstRow(const Backend& backend, const Scene& scene);
/// The message of the Error that they cause, or nothing.
std::string firstError(const Backend& backend, const Scene& scene, std::int64_t step = 0);

}  // namespace wavemd::pull::test

#define WAVEMD_ON_EVERY_BACKEND(Suite)                                                                \
    using Suite = testing::TestWithParam<::wavemd::pull::test::Backend>;                              \
    INSTANTIATE_TEST_SUITE_P(Backends, Suite, testing::ValuesIn(::wavemd::pull::test::allBackends()), \
                             [](const auto& test) { return ::wavemd::pull::test::backendLabel(test.param); })
