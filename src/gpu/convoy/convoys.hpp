#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "gpu/stream.hpp"

namespace wavemd::gpu {

/// A member's first stream, its others of high priority, and those of normal priority.
enum class Lane : std::uint8_t { main, urgent, bulk };

/// Lets the simulations of one device share their launches.
///
/// Each member works on a fiber of its own, and the streams that it makes hold their work back. When it has to wait
/// for the device, the next member goes on. Once a convoy of up to 16 has had its turns, their work is merged and sent.
/// So a member runs the same kernels on the same arguments, in the same order, as it would alone.
class Convoys {
public:
    enum class Purpose : std::uint8_t {
        speed,  // one member, or one without a GPU or an emulator, just does its work
        check,  // even a single member's launches have parts, and its own is not the first
    };
    using Task = std::function<void(std::size_t member)>;

    /// It must outlive all that the members make on the device.
    Convoys(Device* device, std::size_t members, Purpose purpose = Purpose::speed);
    Convoys(const Convoys&) = delete;
    Convoys& operator=(const Convoys&) = delete;
    ~Convoys();

    /// Does a member's work at once, with no turns for the others.
    void runAlone(std::size_t member, const std::function<void()>& work);
    /// Gives the task to each member that `wants` it, again and again until none does. A convoy's members start each
    /// round together. After an exception, it ends the rounds that have begun and throws the first.
    void runWhile(const std::function<bool(std::size_t)>& wants, const Task& task);
    void runOnce(const Task& task);

    /// Whether there are more members than convoys.
    bool sharesLaunches() const { return members_ > mostRoads; }

    // For streams and buffers.
    bool isInMember() const;
    std::unique_ptr<Queue> makeQueue(Lane lane);
    /// Waits for the work of the present member, or outside any for all work. It does not throw.
    void settle();

private:
    class Fleet;

    /// While one convoy waits for the host, that of the other road keeps the device busy.
    static constexpr std::size_t mostRoads = 2;

    std::size_t members_;
    std::unique_ptr<Fleet> fleet_;  // null where nothing is shared
};

}  // namespace wavemd::gpu
