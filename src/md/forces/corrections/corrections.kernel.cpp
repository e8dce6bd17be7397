#include "md/atoms/atoms_device.hpp"
#include "md/forces/corrections/correction_kernels.hpp"

namespace wavemd::md {
namespace {

WAVEMD_DEVICE double volumeOf(const AtomsView& atoms) { return determinant(atoms.cell[0].box.vectors.as<double>()); }

struct VolumeTermsBody {
    using Arguments = AddVolumeTerms;

    static WAVEMD_DEVICE void run(int /*item*/, const AddVolumeTerms& a) {
        const double volume = volumeOf(a.atoms);
        gpu::addTo(a.atoms.totals[TotalIndex::energy(EnergyTerm::dispersionCorrection)], a.dispersion.energy(volume));
        gpu::addTo(a.atoms.totals[TotalIndex::energy(EnergyTerm::coulombReciprocal)], a.background.energy(volume));
        for (int axis = 0; axis < 3; ++axis) {
            gpu::addTo(a.atoms.totals[TotalIndex::virial(axis, axis)],
                       a.dispersion.virial(volume) + a.background.virial(volume));
        }
    }
};

struct ChargeMomentsBody {
    using Arguments = SumChargeMoments;
    using SumValue = double;
    static constexpr int sumCount = chargeMomentCount;

    static WAVEMD_DEVICE void run(int item, const SumChargeMoments& a, std::array<double, sumCount>& sums) {
        const DipoleShare share = a.shares[item];
        Float3 arm = positionAt(a.atoms, a.atoms.slotOfAtom[share.atom]);
        if (share.parent >= 0)
            arm = a.atoms.cell[0].box.nearestImage(arm - positionAt(a.atoms, a.atoms.slotOfAtom[share.parent]));
        const Double3 dipole = arm.as<double>() * share.charge;
        sums = {dipole.x, dipole.y, dipole.z, dipole.z * arm.z};
    }
    static WAVEMD_DEVICE gpu::Sum& sumAt(const SumChargeMoments& a, int k) { return a.moments[k]; }
};

struct DipoleForcesBody {
    using Arguments = AddDipoleForces;

    static WAVEMD_DEVICE void run(int slot, const AddDipoleForces& a) {
        const ChargeMoments moments{{a.moments[0].value(), a.moments[1].value(), a.moments[2].value()},
                                    a.moments[3].value()};
        const double volume = volumeOf(a.atoms);
        if (slot == 0 && a.totals) {
            gpu::addTo(a.atoms.totals[TotalIndex::energy(EnergyTerm::coulombReciprocal)],
                       a.term.energy(moments, volume, a.atoms.cell[0].box.vectors.z.z));
        }
        const Float4 xq = a.atoms.xq[slot];
        if (a.atoms.atomOfSlot[slot] < 0 || xq.w == 0) return;
        addForce(a.atoms.forces, slot, a.term.force(moments.dipole, 1 / volume, xq.z).as<float>() * xq.w);
    }
};

const gpu::Registration<VolumeTermsBody> volumeTerms("corrections.volume");
const gpu::Registration<ChargeMomentsBody> chargeMoments("corrections.moments");
const gpu::Registration<DipoleForcesBody> dipoleForces("corrections.dipole");

}  // namespace
}  // namespace wavemd::md
