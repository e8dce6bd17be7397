#pragma once

#include <functional>
#include <memory>
#include <tuple>

#include "base/error.hpp"
#include "base/parcel.hpp"
#include "md/domain/domain.hpp"

namespace wavemd::md {

/// The ranks that share one system. Rank 0 runs it as it would alone, and tells the others each call that it makes to
/// its Domain. They need no file.
class Crew {
public:
    /// What the other ranks do for the layers above.
    struct Duties {
        std::function<gpu::Device&(const System&, std::string& notes)> prepare;    // before a domain is made
        std::function<std::string(const System&, const std::string& task)> chore;  // returns notes
    };

    /// `ranks` must outlive it.
    Crew(const comm::Ranks& ranks, const SplitWish& wish, std::function<int()> stopRequests = {});

    const comm::Ranks& ranks() const { return ranks_; }
    bool leads() const { return ranks_.index() == 0; }
    /// Serves rank 0, and returns the exit code that it ends with.
    int follow(const Duties& duties);

    // For rank 0.
    /// Makes the domains of all ranks, or throws on this one what any has thrown.
    Domain& start(gpu::Device& device, const System& system, Summation summation, const ForceOptions& forces,
                  std::span<Bias* const> biases);
    /// Frees this rank's domain.
    void stop() {
        domain_.reset();
        postponed_.clear();
    }
    /// Has the others do Duties::chore, and returns their notes. It throws if one of them does.
    std::string assign(const std::string& task);
    /// Those of the others from the last start().
    const std::string& notes() const { return notes_; }
    /// Throws if a failure in the middle of a call has left the others waiting.
    void dismiss(int exitCode);
    bool isBroken() const { return broken_; }
    int stopRequests() const { return domain_ ? domain_->stopRequests() : 0; }
    const Domain* domain() const { return domain_.get(); }

    /// The call is made with the next call() or catchUp(), so that a whole step is one message.
    template <auto method, class... Arguments>
    void postpone(const Arguments&... arguments) {
        postponed_ += pack(numberOf<method>(), arguments...);
    }
    Domain& catchUp();

    template <auto method, class... Arguments>
    auto call(const Arguments&... arguments) {
        order(postponed_ + pack(numberOf<method>(), arguments...));
        broken_ = true;
        obey(std::exchange(postponed_, {}));
        if constexpr (std::is_void_v<decltype(((*domain_).*method)(arguments...))>) {
            ((*domain_).*method)(arguments...);
            broken_ = false;
        } else {
            auto result = ((*domain_).*method)(arguments...);
            broken_ = false;
            return result;
        }
    }

private:
    enum Order : std::int8_t { starting = -3, assigning, dismissing };  // the others are places in `methods`

    static constexpr std::tuple methods{&Domain::inviteGuests,
                                        &Domain::load,
                                        &Domain::search,
                                        &Domain::addForces,
                                        &Domain::addSlowForces,
                                        &Domain::setVelocities,
                                        &Domain::move,
                                        &Domain::placeSites,
                                        &Domain::couple,
                                        &Domain::noteBiasDirections,
                                        &Domain::constrainBias,
                                        &Domain::keepStep,
                                        &Domain::returnToKeptStep,
                                        &Domain::keepPoint,
                                        &Domain::returnToPoint,
                                        &Domain::takeFault,
                                        &Domain::gather};

    template <auto>
    struct Named {};

    template <auto method, std::size_t place = 0>
    static constexpr std::int8_t numberOf() {
        if constexpr (std::is_same_v<Named<method>, Named<std::get<place>(methods)>>) {
            return place;
        } else {
            return numberOf<method, place + 1>();
        }
    }

    void order(std::string parcel);
    void obey(std::string calls);
    /// Does `work` on all ranks, and returns their notes. It throws on rank 0 if it fails on any.
    std::string attempt(const std::function<void(std::string& notes)>& work) const;

    const comm::Ranks& ranks_;
    SplitWish wish_;
    std::function<int()> stopRequests_;
    System system_;  // of a follower
    std::unique_ptr<Domain> domain_;
    std::string notes_, postponed_;
    bool broken_ = false;
};

}  // namespace wavemd::md
