#pragma once

#include "md/update/coupling/device_coupling.hpp"
#include "md/update/integration/drive.hpp"
#include "md/update/integration/update_groups.hpp"

// The arguments of the integrator's kernels.
namespace wavemd::md {

/// What is stored by place (see update_groups.hpp).
struct PlacesView {
    gpu::DeviceSpan<const int> atoms;
    gpu::DeviceSpan<int> slots;           // -1 where there is no atom
    gpu::DeviceSpan<Float4> velocities;   // and inverseMassOf()
    gpu::DeviceSpan<const float> masses;  // 0 where there is no atom
    gpu::DeviceSpan<const AtomTraits> traits;
    gpu::DeviceSpan<Float4> origins;  // the position at the last search, and what is left of the atom's Leeway
};

struct MoveArguments {
    AtomsView atoms;
    PlacesView places;
    Move<float> move;
    float longestMove;
    CouplingView coupling;
    gpu::DeviceSpan<const float> noise;
    std::int64_t seed;
    gpu::DeviceSpan<Float4> nodeMoves, nodeVelocities;  // for each node of the networks
};

struct GroupMove : MoveArguments {
    GroupRanges ranges;
    gpu::DeviceSpan<const Float4> squaredLengths;
    gpu::DeviceSpan<const Float4> siteParameters;
    gpu::DeviceSpan<const int> nodeOfMember;
    /// Item 0 raises AtomsView::step, so no item may read that. They read steps[parity], and item 0 writes the other.
    gpu::DeviceSpan<std::int64_t> steps;
    int parity;
    int items;
    float stride, penalty;  // of the Leeway
};

// One item an update group. The first two take a leap-frog step with forces in floats, no coupling, and no atom that is
// frozen along only some axes.
struct LeapFrogGroups : GroupMove {};
struct LeapFrogGroupsWithSites : GroupMove {};
struct MoveGroups : GroupMove {};
struct MoveGroupsWithVirial : GroupMove {};

/// One block a batch. It runs before the groups move, and changes no atom.
struct NetworkMove : MoveArguments {
    NetworkView networks;
    int firstPlace;
};

// The first works in dynamic shared memory, which saves each of its many rounds the wait for device memory.
struct MoveNetworks : NetworkMove {};
struct MoveLargeNetworks : NetworkMove {};

/// One item a place.
struct FindSlots {
    AtomsView atoms;
    PlacesView places;
    gpu::DeviceSpan<const float> leewayOfAtom;
};

/// One item a place.
struct GatherVelocities {
    PlacesView places;
    gpu::DeviceSpan<Float3> to;
};

/// One item a place. What cannot move stays at rest.
struct ScatterVelocities {
    PlacesView places;
    gpu::DeviceSpan<const Float3> from;
    float factor;
};

/// One item a place: copies the positions to `kept`, or back.
struct KeepPositions {
    AtomsView atoms;
    PlacesView places;
    gpu::DeviceSpan<Float3> kept;
    bool back;
};

/// The kinetic energies of two baths and the momenta of two motion groups, from `firstGroup` on.
struct SumMotion {
    static constexpr int groups = 2;
    static constexpr int placesPerItem = 4;

    PlacesView places;
    CouplingView coupling;
    int items;
    int firstGroup;
    bool kinetic, momentum;
};

/// One item a place.
struct SumMoments {
    AtomsView atoms;
    PlacesView places;
    CouplingView coupling;
    int group;
};

struct DriveArguments {
    AtomsView atoms;
    PlacesView places;
    CouplingView coupling;
    Drive<float> drive;
};

/// One item a place: changes the velocities for the move that follows, or for the search.
struct PushAtoms : DriveArguments {
    gpu::DeviceSpan<const Float3> accelerations;
    Move<float> move;
    bool wraps;
};

/// One item a place: takes the place of SumMotion's kinetic energy where there is a flow.
struct SumBesideFlow : DriveArguments {
    int bath;
};

/// One item a constraint; its ends are atoms.
struct SumDeviations {
    AtomsView atoms;
    gpu::DeviceSpan<const Edge> constraints;
    gpu::DeviceSpan<gpu::Sum> measures;
};

/// One item a place.
struct FollowCoupling {
    AtomsView atoms;
    PlacesView places;
    CouplingView coupling;
    CouplingPlan plan;
    float motionPeriod;
};

}  // namespace wavemd::md
