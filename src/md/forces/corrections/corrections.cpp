#include "md/forces/corrections/corrections.hpp"

#include "gpu/launch.hpp"
#include "md/atoms/clear_sums.hpp"
#include "md/forces/corrections/correction_kernels.hpp"
#include "md/model/system.hpp"
#include "md/model/whole_molecules.hpp"

namespace wavemd::md {
namespace {

std::vector<DipoleShare> dipoleShares(const System& system, const DipoleTerm& term) {
    if (!term.present()) return {};
    std::vector<DipoleShare> shares;
    for (const float charge : system.topology.charges) shares.push_back({static_cast<int>(shares.size()), -1, charge});
    if (term.needsWholeMolecules()) {
        const std::vector<Branch> branches = moleculeTrees(system.topology);
        for (auto branch = branches.rbegin(); branch != branches.rend(); ++branch) {
            shares[branch->atom].parent = branch->parent;
            if (branch->parent >= 0) shares[branch->parent].charge += shares[branch->atom].charge;
        }
    }
    return shares;
}

}  // namespace

struct Corrections::Parts {
    AddVolumeTerms volumeTerms;
    DipoleTerm dipole;
    gpu::DeviceBuffer<DipoleShare> shares;
    gpu::DeviceBuffer<gpu::Sum> moments;
    const Atoms* atoms;
};

Corrections::Corrections(gpu::Stream& stream, const System& system, const Atoms& atoms)
    : parts_(std::make_unique<Parts>()) {
    parts_->atoms = &atoms;
    if (atoms.holding().isRegion()) return;
    parts_->volumeTerms = {atoms.view(), dispersionTail(system), backgroundOf(system)};
    parts_->dipole = dipoleTerm(system);
    parts_->shares =
        gpu::toDevice(stream, atoms.holding().own(dipoleShares(system, parts_->dipole), &DipoleShare::atom));
    parts_->moments = gpu::DeviceBuffer<gpu::Sum>(stream.device(), chargeMomentCount);
}

Corrections::~Corrections() = default;

void Corrections::addForces(gpu::Stream& stream, bool totals) {
    const AddVolumeTerms& terms = parts_->volumeTerms;
    const Holding& holding = parts_->atoms->holding();
    if (holding.isRegion()) return;
    if (totals && holding.leads &&
        (terms.dispersion.energyTimesVolume != 0 || terms.background.energyTimesVolume != 0)) {
        gpu::launch(stream, gpu::items(1), terms);
    }
    if (!parts_->dipole.present()) return;
    const gpu::DeviceSpan<gpu::Sum> moments = parts_->moments.span();
    clearSums(stream, moments);
    gpu::launch(stream, gpu::items(parts_->shares.size()),
                SumChargeMoments{terms.atoms, parts_->shares.span(), moments});
    if (holding.sumOverRanks) holding.sumOverRanks(stream, moments);
    gpu::launch(stream, gpu::items(parts_->atoms->ownSlots()),
                AddDipoleForces{terms.atoms, parts_->dipole, moments, totals && holding.leads});
}

}  // namespace wavemd::md
