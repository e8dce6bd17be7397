// Highway includes this once for each instruction set.
#if defined(WAVEMD_MD_ENTRY_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef WAVEMD_MD_ENTRY_LANES
#undef WAVEMD_MD_ENTRY_LANES
#else
#define WAVEMD_MD_ENTRY_LANES
#endif

#include "gpu/host/lanes.hpp"
#include "gpu/kernel.hpp"
#include "md/nonbonded/pair_list.hpp"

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

    /// Writes the entries' slots too.
    std::array<Lanes, 4> load(EntryLanes entries, std::uint32_t* slots) const {
        constexpr EntryTag tag;
        hn::StoreU(hn::ShiftRight<ListEntry::imageBits>(entries), tag, slots);
        std::array<Lanes, 4> xq = gatherComponents(xq_, inMemory(slots));
        const EntryLanes images = hn::And(entries, hn::Set(tag, (1U << ListEntry::imageBits) - 1));
        if (hn::AllTrue(tag, hn::Eq(images, hn::Set(tag, Image::central)))) return xq;
        std::array<std::uint32_t, laneCount> places{};
        hn::StoreU(images, tag, places.data());
        const std::array<Lanes, 4> shifts = gatherComponents(shifts_, inMemory(places.data()));
        for (int axis = 0; axis < 3; ++axis) xq[axis] = xq[axis] + shifts[axis];
        return xq;
    }

private:
    /// Makes the compiler read the values back from memory, which is faster than taking a register apart.
    static const std::uint32_t* inMemory(const std::uint32_t* values) {
        asm("" : "+r"(values));
        return values;
    }

    const Float4* xq_;
    const Float4* shifts_;
};

}  // namespace wavemd::md::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
