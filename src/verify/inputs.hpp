#pragma once

#include <functional>
#include <string>

#include "io/tpr.hpp"
#include "md/model/built_in.hpp"

// The small systems of the checks. Their sizes fill no cluster, wave or block. Each is made only when it is needed.
namespace wavemd::verify {

using Input = std::function<io::RunInput()>;
using Change = std::function<void(md::System&)>;

inline constexpr Tensor cubeShape{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

/// One change after another. Empty ones do nothing.
Change all(std::vector<Change> changes);

Input water(const Change& change = {}, md::WaterModel model = md::WaterModel::rigid,
            const Tensor& shape = md::octahedronShape);
Input chains(const Change& change = {});
Input argon(const Change& change = {});
Input stored(const std::string& name);

/// A few argon atoms whose force falls smoothly to zero, so that their pressure is exact to rounding.
Input smoothArgon(const Change& change = {}, const Tensor& shape = md::dodecahedronShape, int atoms = 45);

/// Ions of both signs under PME, with a net charge. In one half of the box, only a third of them have LJ.
Input salt(int atoms, const Change& change = {});

/// The molecules of makeAssortment().
Input assortment(bool withSites, const Change& change = {});

/// Multiplies all masses and energies by a factor, which leaves the motion as it is. The input must have no
/// constraints.
void magnify(io::RunInput& input, double factor);

}  // namespace wavemd::verify
