#include "gpu/convoy/member_queue.hpp"

#include <utility>

#include "gpu/convoy/move_words.hpp"

namespace wavemd::gpu {
namespace {

class MemberEvent final : public Event::Handle {
public:
    bool done() override { return member->convoy.isDone(shipment); }
    void wait() override { member->await(shipment); }
    double secondsSince(Handle& /*earlier*/) override { throw std::logic_error("A convoy's events have no times."); }

    Member* member{};
    std::int64_t shipment{};
};

class MemberGraph final : public Graph {
public:
    MemberGraph(Member& member, Sequence sequence) : member_(member), sequence_(std::move(sequence)) {}
    void launch() override { member_.replay(sequence_); }

private:
    Member& member_;
    Sequence sequence_;
};

/// Beyond a few megabytes, the runtime's own copies and fills gain more than a shared launch does.
bool areFewWords(const void* first, const void* second, std::size_t bytes) {
    constexpr std::size_t mostBytes = 4 << 20;
    const std::size_t bits = reinterpret_cast<std::uintptr_t>(first) | reinterpret_cast<std::uintptr_t>(second) | bytes;
    return bits % sizeof(std::uint32_t) == 0 && bytes <= mostBytes;
}

class MemberQueue final : public Queue {
public:
    MemberQueue(const Runtime& runtime, Member& member, Lane lane) : runtime_(runtime), member_(member), lane_(lane) {}

    void launch(const Launch& launch) override { orders().addLaunch(lane_, launch); }

    void copy(detail::Direction direction, const void* from, void* to, std::size_t bytes) override {
        const bool uploads = direction == detail::Direction::toDevice;
        if (areFewWords(from, to, bytes)) {
            const void* source = uploads ? member_.convoy.stageUpload(from, bytes) : from;
            void* target = direction == detail::Direction::toHost ? member_.convoy.stageDownload(to, bytes) : to;
            if (source != nullptr && target != nullptr) return moveWords(source, target, 0, bytes);
        }
        add([=](Queue& queue) { queue.copy(direction, from, to, bytes); });
        if (uploads) synchronize();  // the caller is free to change the source
    }

    void fill(void* memory, unsigned char value, std::size_t bytes) override {
        if (areFewWords(memory, nullptr, bytes)) return moveWords(nullptr, memory, value * 0x01010101U, bytes);
        add([=](Queue& queue) { queue.fill(memory, value, bytes); });
    }

    void adapt(std::unique_ptr<Event::Handle>& event) override {
        if (dynamic_cast<MemberEvent*>(event.get()) == nullptr) event = std::make_unique<MemberEvent>();
    }

    void record(Event::Handle& event) override {
        static_cast<MemberEvent&>(event).member = &member_;
        static_cast<MemberEvent&>(event).shipment = member_.lastShipment;
    }

    void waitFor(Queue& other) override {
        if (const Lane awaited = static_cast<MemberQueue&>(other).lane_; awaited != lane_)
            member_.orders->list.push_back({.kind = Order::Kind::wait, .lane = lane_, .awaited = awaited});
    }

    void synchronize() override { member_.await(member_.lastShipment); }

    std::unique_ptr<Graph> capture(const std::function<void()>& enqueue) override {
        auto sequence = std::make_shared<Orders>();
        Orders* const live = std::exchange(member_.orders, sequence.get());
        enqueue();
        member_.orders = live;
        return std::make_unique<MemberGraph>(member_, std::move(sequence));
    }

private:
    Orders& orders() {
        member_.lastShipment = member_.convoy.next();
        return *member_.orders;
    }

    void add(std::function<void(Queue&)> work) {
        orders().list.push_back({.kind = Order::Kind::other, .lane = lane_, .other = std::move(work)});
    }

    void moveWords(const void* from, void* to, std::uint32_t value, std::size_t bytes) {
        const std::size_t words = bytes / sizeof(std::uint32_t);
        const MoveWords arguments{
            detail::SpanAccess::make(static_cast<const std::uint32_t*>(from), from != nullptr ? words : 0),
            detail::SpanAccess::make(static_cast<std::uint32_t*>(to), words), value};
        launch(planLaunch(runtime_, *detail::kernelFor<MoveWords>, items(words), &arguments));
    }

    const Runtime& runtime_;
    Member& member_;
    Lane lane_;
};

}  // namespace

std::unique_ptr<Queue> makeMemberQueue(const Runtime& runtime, Member& member, Lane lane) {
    return std::make_unique<MemberQueue>(runtime, member, lane);
}

}  // namespace wavemd::gpu
