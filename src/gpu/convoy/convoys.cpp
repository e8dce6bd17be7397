#include "gpu/convoy/convoys.hpp"

#include <algorithm>
#include <deque>
#include <thread>
#include <utility>

#include "gpu/convoy/member_queue.hpp"
#include "gpu/host/fiber.hpp"
#include "gpu/kernels.hpp"

namespace wavemd::gpu {

class Convoys::Fleet {
public:
    Fleet(Device& device, std::size_t members, int blankParts) : device_(device) {
        const std::size_t roads = std::min<std::size_t>(members, mostRoads);
        const std::size_t most = roads * (mostLaunchParts - blankParts);
        const std::size_t rows = (members + most - 1) / most;
        const std::size_t size = (members + rows * roads - 1) / (rows * roads);
        for (std::size_t road = 0; road < roads; ++road) roads_.emplace_back(device);
        for (std::size_t index = 0; index < rows * roads; ++index)
            groups_.emplace_back(roads_[index % roads], size, blankParts);
        // Members that wait in a queue start in their order, so neighbours go together.
        for (std::size_t index = 0; index < members; ++index) {
            Group& group = groups_[index / (size * roads) * roads + index % roads];
            group.members.push_back(&members_.emplace_back(*this, group, index));
        }
        fibers_.reset(static_cast<int>(members), [](void* self) { static_cast<Fleet*>(self)->serve(); }, this);
    }

    Device& device() const { return device_; }
    Member* current() const { return current_; }

    void runAlone(std::size_t index, const std::function<void()>& work) {
        struct Restore {
            Rider*& place;
            Rider* earlier;
            ~Restore() { place = earlier; }
        } const restore{current_, std::exchange(current_, &members_[index])};
        work();
    }

    void runWhile(const std::function<bool(std::size_t)>& wants, const Task& task) {
        task_ = &task;
        for (bool anyBusy = true; anyBusy;) {
            anyBusy = false;
            bool anyWorked = false;
            for (Group& group : groups_) {
                if (!group.has([](State state) { return state != State::idle; })) start(group, wants);
                anyBusy |= group.has([](State state) { return state != State::idle; });
                anyWorked |= giveTurns(group);
            }
            if (!anyWorked) std::this_thread::yield();
        }
        if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    }

    void settle() {
        if (current_ != nullptr) return current_->wait(current_->lastShipment);
        for (Rider& member : members_) member.wait(member.lastShipment);
    }

private:
    enum class State : std::uint8_t { idle, working, atSequence };
    struct Rider;

    struct Group {
        Group(Road& road, std::size_t size, int blankParts) : convoy(road, size, blankParts) {}
        bool has(bool (*holds)(State)) const { return std::ranges::any_of(members, holds, &Rider::state); }

        Convoy convoy;
        std::vector<Rider*> members;
    };

    struct Rider final : Member {
        Rider(Fleet& ofFleet, Group& group, std::size_t number)
            : Member(group.convoy, group.convoy.ordersOf(group.members.size())), fleet(ofFleet), index(number) {}

        /// A thread has one stack of exceptions, which two fibers would mix up.
        bool mayYield() const {
            return fleet.onFiber_ == this && fleet.current_ == this && std::uncaught_exceptions() == 0 &&
                   !std::current_exception();
        }

        void yield() {
            Replay*& takingNotes = fleet.device_.runtime().replay;
            Replay* const own = std::exchange(takingNotes, nullptr);
            fleet.fibers_.switchTo(FiberPool::caller);
            takingNotes = own;
        }

        void wait(std::int64_t shipment) {
            if (convoy.isDone(shipment)) return;
            if (mayYield()) {
                awaited = shipment;
                return yield();
            }
            convoy.ship(shipment == convoy.next());
            convoy.receive(shipment);
        }

        void await(std::int64_t shipment) override {
            wait(shipment);
            convoy.throwIfFailed();
        }

        void replay(Sequence sequence) override {
            pending = std::move(sequence);
            if (!mayYield()) return addPending();
            state = State::atSequence;
            yield();
        }

        void addPending() {
            orders->list.push_back({.kind = Order::Kind::sequences, .sequences = {std::move(pending)}});
            lastShipment = convoy.next();
        }

        Fleet& fleet;
        std::size_t index;
        State state = State::idle;
        std::int64_t awaited = 0;
        Sequence pending;
    };

    void start(Group& group, const std::function<bool(std::size_t)>& wants) const {
        for (Rider* member : group.members) {
            if (!failure_ && wants(member->index)) member->state = State::working;
        }
    }

    /// Returns whether any member could go on.
    bool giveTurns(Group& group) {
        group.convoy.receive();
        bool anyWorked = false;
        bool isAwaited = false;
        for (Rider* member : group.members) {
            if (member->state == State::working && group.convoy.isDone(member->awaited)) {
                current_ = onFiber_ = member;
                fibers_.switchTo(static_cast<int>(member->index));
                current_ = onFiber_ = nullptr;
                anyWorked = true;
            }
            isAwaited |= member->awaited == group.convoy.next();
        }
        // Members that got ahead would make ever new combinations of sequences.
        if (!group.has([](State state) { return state == State::working; })) {
            for (Rider* member : group.members) {
                if (member->state != State::atSequence) continue;
                member->addPending();
                member->state = State::working;
            }
        }
        group.convoy.ship(isAwaited);
        return anyWorked;
    }

    [[noreturn]] void serve() {
        for (Rider& member = *onFiber_;; fibers_.switchTo(FiberPool::caller)) {
            try {
                (*task_)(member.index);
            } catch (...) {
                if (!failure_) failure_ = std::current_exception();
            }
            member.state = State::idle;
        }
    }

    static constexpr std::size_t stackBytes = 8 << 20;  // as a thread has; only what is used takes memory

    Device& device_;
    std::deque<Road> roads_;
    std::deque<Group> groups_;
    std::deque<Rider> members_;
    FiberPool fibers_{stackBytes};
    Rider* current_ = nullptr;
    Rider* onFiber_ = nullptr;
    const Task* task_ = nullptr;
    std::exception_ptr failure_;
};

Convoys::Convoys(Device* device, std::size_t members, Purpose purpose) : members_(members) {
    const bool gains = device != nullptr && device->properties().kind != DeviceKind::cpu && members > 1;
    if (device == nullptr || (!gains && purpose == Purpose::speed)) return;
    fleet_ = std::make_unique<Fleet>(*device, members, purpose == Purpose::check ? 1 : 0);
    device->runtime().convoys = this;
    if (sharesLaunches()) expectFullDevice(*device);
}

Convoys::~Convoys() {
    if (fleet_) fleet_->device().runtime().convoys = nullptr;
}

void Convoys::runAlone(std::size_t member, const std::function<void()>& work) {
    fleet_ ? fleet_->runAlone(member, work) : work();
}

void Convoys::runWhile(const std::function<bool(std::size_t)>& wants, const Task& task) {
    if (fleet_) return fleet_->runWhile(wants, task);
    for (bool any = true; std::exchange(any, false);) {
        for (std::size_t member = 0; member < members_; ++member) {
            if (!wants(member)) continue;
            any = true;
            task(member);
        }
    }
}

void Convoys::runOnce(const Task& task) {
    std::vector<bool> hasRun(members_);
    runWhile([&](std::size_t member) { return !hasRun[member]; },
             [&](std::size_t member) {
                 hasRun[member] = true;
                 task(member);
             });
}

bool Convoys::isInMember() const { return fleet_->current() != nullptr; }

std::unique_ptr<Queue> Convoys::makeQueue(Lane lane) {
    return makeMemberQueue(fleet_->device().runtime(), *fleet_->current(), lane);
}

void Convoys::settle() { fleet_->settle(); }

}  // namespace wavemd::gpu
