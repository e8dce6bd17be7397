#pragma once

#include "gpu/convoy/convoy.hpp"

namespace wavemd::gpu {

/// One simulation's place in a convoy, and the ways in which it waits.
class Member {
public:
    Member(Convoy& ofConvoy, Orders& own) : convoy(ofConvoy), orders(&own) {}
    virtual ~Member() = default;

    virtual void await(std::int64_t shipment) = 0;
    /// Adds a sequence to the orders, at a time when the convoy's other members have theirs too.
    virtual void replay(Sequence sequence) = 0;

    Convoy& convoy;
    Orders* orders;
    std::int64_t lastShipment = 0;  // the last that has work of this member
};

/// A queue that holds all its work back, as orders of the member.
std::unique_ptr<Queue> makeMemberQueue(const Runtime& runtime, Member& member, Lane lane);

}  // namespace wavemd::gpu
