// Highway includes this once for each instruction set.
#if defined(WAVEMD_MD_ENTRY_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVEMD_MD_ENTRY_LANES
#undef WAVEMD_MD_ENTRY_LANES
#else
#define WAVEMD_MD_ENTRY_LANES
#endif

#include "gpu/host/lanes.hpp"
#include "gpu/kernel.hpp"
#include "md/neighbours/pair_list.hpp"

HWY_BEFORE_NAMESPACE();
namespace wavemd::md::HWY_NAMESPACE {

using namespace gpu::HWY_NAMESPACE;

using EntryTag = hn::RebindToUnsigned<FloatTag>;
using EntryLanes = hn::Vec<EntryTag>;

/// partnerAt() for a register of entries.
class PartnerLoader {
public:
    explicit PartnerLoader(const AtomsView& atoms)
        : xq_(gpu::rawPointer(atoms.xq)), shifts_(gpu::rawPointer(atoms.cell)->shifts.data()) {}

    /// Best done for many entries before any is loaded.
    static void findPlaces(const ListEntry* entries, Place* places) {
        storePlaces(hn::ShiftRight<ListEntry::imageBits>(hn::LoadU(EntryTag(), &entries->bits)), places);
    }

    std::array<Lanes, 4> load(const ListEntry* entries, const Place* places) {
        constexpr EntryTag tag;
        const EntryLanes images =
            hn::And(hn::LoadU(tag, &entries->bits), hn::Set(tag, (1U << ListEntry::imageBits) - 1));
        if (HWY_UNLIKELY(!hn::AllTrue(tag, hn::Eq(images, images_)))) {
            shift_ = xyzOf(gatherComponents(shifts_, storePlaces(images, imagePlaces_.data())));
            images_ = images;
        }
        std::array<Lanes, 4> xq = gatherComponents(xq_, places);
        return componentsOf(xyzOf(xq) + shift_, xq[3]);
    }

private:
    const Float4* xq_;
    const Float4* shifts_;
    // Those of the entries before, which the next ones mostly share.
    EntryLanes images_ = hn::Set(EntryTag(), Image::central);
    Vec3<Lanes> shift_;
    std::array<Place, laneCount> imagePlaces_{};
};

}  // namespace wavemd::md::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
