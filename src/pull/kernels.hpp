#pragma once

#include <cstdint>

#include "md/bias/bias.hpp"
#include "pull/tables.hpp"

namespace wavemd::pull {

struct alignas(16) DeviceMember {
    int slot;
    int site;
    float share;
    float mobility;
};

/// Members of one site, which one wave sums.
struct alignas(16) Chunk {
    static constexpr int mostMembers = 128;
    int site, firstMember, endMember;
};

struct PullView {
    md::AtomsView atoms;
    Tables<gpu::DeviceSpan> tables;
    gpu::DeviceSpan<const DeviceMember> members;
    gpu::DeviceSpan<Float4> before;  // each member's position when its site was located; empty without constraints
    gpu::DeviceSpan<gpu::Sum> sums;  // mostSiteSums for each site; whoever reads them clears them
    gpu::DeviceSpan<int> arrivals;   // one element: the blocks that have added their sums
};

/// How far a LocateSites goes.
enum class Goal : std::uint8_t {
    firstCentres,  // the previous centres, from the reference atoms
    locations,
    directions,  // of the constraints
    values,
    siteForces,
    atomForces,
};

/// A wave sums each chunk. The block that ends last then does all the rest, which spares a launch for each stage.
struct LocateSites {
    PullView view;
    gpu::DeviceSpan<const Chunk> chunks;
    int firstSite, endSite;
    Goal goal;
    bool resumes;  // from Goal::values, with no chunk
    bool totals, record, repeated;
    bool hasTime;  // otherwise it follows from the step
    double time;
};

/// One item a member.
struct SpreadSiteForces {
    PullView view;
};

/// Runs as LocateSites does, and ends with the sites' shifts.
struct ConstrainSites {
    PullView view;
    gpu::DeviceSpan<const Chunk> chunks;
    md::BiasConstraintPlan plan;
    gpu::DeviceSpan<gpu::Sum> virial;
};

/// One item an atom that constraints move. It may be a member of several sites.
struct ShiftAtoms {
    PullView view;
    gpu::DeviceSpan<const int> atomOfMember;
    gpu::DeviceSpan<const int> starts;  // into `memberships`, for each item and one more
    gpu::DeviceSpan<const int> memberships;
    md::BiasVelocities velocities;
};

/// One item a member.
struct FindMemberSlots {
    gpu::DeviceSpan<DeviceMember> members;
    gpu::DeviceSpan<const int> atomOfMember;
    gpu::DeviceSpan<const int> slotOfAtom;
};

}  // namespace wavemd::pull
