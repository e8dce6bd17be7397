#pragma once

#include "md/atoms/atoms.hpp"
#include "md/update/vsites/site_list.hpp"

namespace wavemd::md {

struct SiteLevel {
    AtomsView atoms;
    gpu::DeviceSpan<const Site<float>> sites;
    gpu::DeviceSpan<const SiteArm<float>> arms;
};

// Kernels: one item a site.
struct PlaceSites : SiteLevel {};
struct SpreadSites : SiteLevel {};
struct SpreadSitesWithVirial : SiteLevel {};

/// The update places the sites of rigid waters and spreads their forces on its own, so most steps need only the others.
enum class SiteChoice : std::uint8_t { notInUpdate, all };

/// Virtual sites of every kind on a device.
class DeviceSites {
public:
    /// `inUpdate` has an element for each site of the list.
    DeviceSites(gpu::Stream& stream, const SiteList& list, const std::vector<bool>& inUpdate, const AtomsView& atoms);

    /// Each site stays in the periodic image that it is in.
    void place(gpu::Stream& stream, SiteChoice choice) const;
    /// Leaves no force on the sites.
    void spread(gpu::Stream& stream, SiteChoice choice, bool virial) const;

private:
    struct Level {
        std::size_t first, count, countNotInUpdate;  // those not in the update come first
    };
    template <class Kernel>
    void launch(gpu::Stream& stream, const Level& level, SiteChoice choice) const;

    AtomsView atoms_;
    std::vector<Level> levels_;
    gpu::DeviceBuffer<Site<float>> sites_;
    gpu::DeviceBuffer<SiteArm<float>> arms_;
};

}  // namespace wavemd::md
