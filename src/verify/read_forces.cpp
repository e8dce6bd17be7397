#include "verify/read_forces.hpp"

namespace wavemd::verify {

using md::TotalIndex;

md::ForceResult readForces(gpu::Stream& stream, const md::Atoms& atoms) {
    md::ForceResult result{.forces = md::inDouble(atoms.forces(stream))};
    const std::vector<gpu::Sum> totals = gpu::toHost(stream, atoms.view().totals);
    for (int term = 0; term < md::energyTermCount; ++term) result.energies[term] = totals[term].value();
    for (int k = 0; k < 9; ++k) result.virial[k / 3][k % 3] = totals[TotalIndex::virial(k / 3, k % 3)].value();
    for (int pair = 0; TotalIndex::groupPair(pair, {}) < std::ssize(totals); ++pair) {
        auto& energies = result.groupPairEnergies.emplace_back();
        for (int term = 0; term < md::groupPairTermCount; ++term) {
            energies[term] = totals[TotalIndex::groupPair(pair, static_cast<md::GroupPairTerm>(term))].value();
        }
    }
    return result;
}

}  // namespace wavemd::verify
