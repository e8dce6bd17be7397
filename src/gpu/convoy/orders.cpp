#include "gpu/convoy/orders.hpp"

#include <algorithm>

namespace wavemd::gpu {
namespace {

void align(std::string& bytes) {
    constexpr std::size_t alignment = alignof(std::max_align_t);
    bytes.resize((bytes.size() + alignment - 1) / alignment * alignment);
}

/// Each part starts as many blocks as the largest has, and an idle one costs about a nanosecond.
bool areOfLikeSize(const Launch& a, const Launch& b) {
    constexpr int harmlessBlocks = 256;
    return std::max(a.blocks, b.blocks) <= 2 * std::min(a.blocks, b.blocks) + harmlessBlocks;
}

bool canJoin(const Order& lead, const Order& other) {
    if (lead.kind != other.kind || lead.lane != other.lane || lead.awaited != other.awaited) return false;
    if (lead.kind != Order::Kind::launch) return lead.kind != Order::Kind::other;
    return lead.launch.kernel == other.launch.kernel && !lead.launch.safeBuild && !other.launch.safeBuild &&
           areOfLikeSize(lead.launch, other.launch);
}

void addPart(Launch& shared, const Launch& own, const char* arguments, std::string& bytes) {
    const std::size_t start = bytes.size();
    bytes.append(arguments, own.kernel->argumentBytes);
    bytes.resize(start + own.kernel->extentAt());
    bytes.append(reinterpret_cast<const char*>(&own.extent), sizeof(own.extent));
    bytes.resize(start + own.kernel->partBytes);
    shared.blocks = std::max(shared.blocks, own.blocks);
    shared.extent.dynamicSharedBytes = std::max(shared.extent.dynamicSharedBytes, own.extent.dynamicSharedBytes);
    if (!own.safeBuild) ++shared.parts;
}

struct Cursor {
    const Orders* orders;
    std::size_t next = 0;

    std::size_t left() const { return orders->list.size() - next; }
    const Order& head() const { return orders->list[next]; }
};

}  // namespace

void Orders::addLaunch(Lane lane, const Launch& launch) {
    list.push_back({.kind = Order::Kind::launch, .lane = lane, .launch = launch, .argumentsAt = bytes.size()});
    bytes.append(static_cast<const char*>(launch.arguments), launch.kernel->argumentBytes);
}

void Orders::clear() {
    list.clear();
    bytes.clear();
}

// The list with the most left leads, so one that has extra work catches up with the others.
void merge(std::span<const Orders* const> lists, int blankParts, Orders& merged) {
    merged.clear();
    std::vector<Cursor> cursors;
    for (const Orders* orders : lists) cursors.push_back({orders});
    std::size_t end = 0;
    for (Cursor* lead = nullptr; (lead = &*std::ranges::max_element(cursors, {}, &Cursor::left))->left() > 0;) {
        const Order& first = lead->head();
        Order& joint = merged.list.emplace_back(first);
        joint.sequences.clear();
        if (first.kind == Order::Kind::launch) {
            align(merged.bytes);
            joint.argumentsAt = merged.bytes.size();
            joint.launch.parts = first.launch.safeBuild ? 0 : blankParts;
            merged.bytes.append(joint.launch.parts * first.launch.kernel->partBytes, 0);
            end = std::max(end, joint.argumentsAt + mostLaunchParts * first.launch.kernel->partBytes);
        }
        for (Cursor& cursor : cursors) {
            if (&cursor != lead && (cursor.left() == 0 || !canJoin(first, cursor.head()))) continue;
            const Order& own = cursor.orders->list[cursor.next++];
            joint.sequences.insert(joint.sequences.end(), own.sequences.begin(), own.sequences.end());
            if (own.kind == Order::Kind::launch)
                addPart(joint.launch, own.launch, &cursor.orders->bytes[own.argumentsAt], merged.bytes);
        }
    }
    merged.bytes.resize(std::max(merged.bytes.size(), end));
}

}  // namespace wavemd::gpu
