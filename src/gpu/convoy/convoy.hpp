#pragma once

#include <deque>
#include <exception>
#include <map>

#include "gpu/convoy/road.hpp"

namespace wavemd::gpu {

/// Sends the orders of a few members as one shipment, and hears when it is done. Shipments count from 1.
class Convoy {
public:
    Convoy(Road& road, std::size_t members, int blankParts);
    Convoy(const Convoy&) = delete;
    Convoy& operator=(const Convoy&) = delete;
    ~Convoy();

    Orders& ordersOf(std::size_t member) { return orders_[member]; }
    /// The shipment that will take the orders of now.
    std::int64_t next() const { return sent_ + 1; }
    /// After a failure, all count as done.
    bool isDone(std::int64_t shipment) const { return done_ >= shipment || failure_; }
    void throwIfFailed() const;

    // Small copies of all members pass through one buffer each way. These give the place on the device, or null.
    const void* stageUpload(const void* from, std::size_t bytes);
    void* stageDownload(void* to, std::size_t bytes);

    /// Does nothing without orders, unless somebody is going to wait for the next shipment.
    void ship(bool evenIfEmpty = false);
    /// Takes in the shipments that are done, and waits for those up to `awaited`.
    void receive(std::int64_t awaited = 0);

private:
    struct Delivery {
        void* to;
        std::size_t at, bytes;
    };
    struct Shipment {
        Event end;
        PinnedBuffer<char> outgoing, incoming;
        DeviceBuffer<char> parts;
        std::vector<Delivery> deliveries;
    };
    struct MergedSequence {
        Orders orders;
        DeviceBuffer<char> parts;
        std::unique_ptr<Graph> graph;
    };

    void send(Shipment& shipment);
    void sendSequences(const std::vector<Sequence>& sequences);

    Road& road_;
    Device& device_;
    int blankParts_;
    std::vector<Orders> orders_;
    Orders merged_;
    std::map<std::vector<Sequence>, MergedSequence> sequences_;

    DeviceBuffer<char> uploaded_, toDownload_;
    std::string uploads_;
    std::vector<Delivery> deliveries_;
    std::size_t downloadBytes_ = 0;

    std::deque<Shipment> underWay_;
    std::vector<Shipment> spare_;
    std::int64_t sent_ = 0, done_ = 0;
    std::exception_ptr failure_;
};

}  // namespace wavemd::gpu
