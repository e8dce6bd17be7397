#include "gpu/kernel.hpp"
#include "md/atoms/atoms_device.hpp"
#include "md/update/vsites/device_sites.hpp"

namespace wavemd::md {
namespace {

struct ArmFrom {
    const AtomsView& atoms;
    Box<float> box;
    Float3 origin;

    WAVEMD_DEVICE ArmFrom(const AtomsView& view, int atom)
        : atoms(view), box(view.cell[0].box), origin(positionAt(view, view.slotOfAtom[atom])) {}
    WAVEMD_DEVICE Float3 operator()(int atom) const {
        return box.nearestImage(positionAt(atoms, atoms.slotOfAtom[atom]) - origin);
    }
};

struct PlaceSitesBody {
    using Arguments = PlaceSites;
    static constexpr bool startsEarly = true;

    static WAVEMD_DEVICE void run(int item, const PlaceSites& a) {
        const Site<float> site = a.sites[item];
        const ArmFrom armTo(a.atoms, site.origin);
        const Float3 position = armTo.origin + siteOffset(site, a.arms, armTo);
        const int slot = a.atoms.slotOfAtom[site.atom];
        const Float4 old = a.atoms.xq[slot];
        const Float3 jump = position - old.xyz();
        if (!std::isfinite(norm2(jump))) {
            raiseFault(a.atoms, FaultKind::notFinite, {site.atom});
            return;
        }
        a.atoms.xq[slot] = withW(position - (jump - armTo.box.nearestImage(jump)), old.w);
    }
};

WAVEMD_DEVICE Mat3<float> spreadOneSite(int item, const SiteLevel& a) {
    const Site<float> site = a.sites[item];
    const AtomsView& atoms = a.atoms;
    return spreadSiteForce(
        site, a.arms, takeForce(atoms.forces, atoms.slotOfAtom[site.atom]), ArmFrom(atoms, site.origin),
        [&](int atom, const Float3& share) { addForce(atoms.forces, atoms.slotOfAtom[atom], share); });
}

struct SpreadSitesBody {
    using Arguments = SpreadSites;
    static constexpr bool startsEarly = true;

    static WAVEMD_DEVICE void run(int item, const SpreadSites& a) { spreadOneSite(item, a); }
};

struct SpreadSitesWithVirialBody {
    using Arguments = SpreadSitesWithVirial;
    static constexpr int sumCount = 9;

    static WAVEMD_DEVICE void run(int item, const Arguments& a, std::array<float, sumCount>& sums) {
        gpu::addElements(sums, spreadOneSite(item, a));
    }
    static WAVEMD_DEVICE gpu::Sum& sumAt(const Arguments& a, int k) { return a.atoms.totals[TotalIndex::virial(0, k)]; }
};

const gpu::Registration<PlaceSitesBody> placeSites("sites.place");
const gpu::Registration<SpreadSitesBody> spreadSites("sites.spread");
const gpu::Registration<SpreadSitesWithVirialBody> spreadSitesWithVirial("sites.spread.virial");

}  // namespace
}  // namespace wavemd::md
