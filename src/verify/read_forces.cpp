#include "verify/read_forces.hpp"

namespace wavemd::verify {

using md::TotalIndex;

md::ForceResult readForces(gpu::Stream& stream, const md::Atoms& atoms) {
    md::ForceResult result{.forces = md::inDouble(atoms.forces(stream))};
    std::vector<double> totals;
    for (const gpu::Sum& sum : gpu::toHost(stream, atoms.view().totals)) totals.push_back(sum.value());
    md::TotalParts parts = md::TotalParts::of(totals, atoms.differences().size());
    result.energies = parts.energies;
    result.groupPairEnergies = std::move(parts.groupPairs);
    result.alchemy = std::move(parts.alchemy);
    for (int k = 0; k < 9; ++k) result.virial[k / 3][k % 3] = totals[TotalIndex::virial(k / 3, k % 3)];
    return result;
}

}  // namespace wavemd::verify
