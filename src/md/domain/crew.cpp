#include "md/domain/crew.hpp"

#include <fmt/format.h>

#include "base/failure.hpp"

namespace wavemd::md {
namespace {

template <class Result, class... Arguments>
void callWith(Unpacker& parcel, Domain& domain, Result (Domain::*method)(Arguments...)) {
    std::tuple<std::decay_t<Arguments>...> arguments;
    std::apply(
        [&](auto&... values) {
            (parcel.take(values), ...);
            (domain.*method)(values...);
        },
        arguments);
}

}  // namespace

Crew::Crew(const comm::Ranks& ranks, const SplitWish& wish, std::function<int()> stopRequests)
    : ranks_(ranks), wish_(wish), stopRequests_(std::move(stopRequests)) {}

void Crew::order(std::string parcel) {
    if (broken_) throw Error("The ranks of this simulation are out of step after that failure.");
    ranks_.broadcast(parcel);
}

void Crew::obey(std::string calls) {
    for (Unpacker parcel(std::move(calls)); !parcel.isEmpty();) {
        std::int8_t number = 0;
        parcel.take(number);
        int place = 0;
        std::apply([&](auto... method) { ((place++ == number ? callWith(parcel, *domain_, method) : void()), ...); },
                   methods);
    }
}

Domain& Crew::catchUp() {
    if (postponed_.empty()) return *domain_;
    order(postponed_);
    broken_ = true;
    obey(std::exchange(postponed_, {}));
    broken_ = false;
    return *domain_;
}

std::string Crew::attempt(const std::function<void(std::string&)>& work) const {
    std::string failure;
    std::string notes;
    try {
        work(notes);
    } catch (const std::exception&) {
        failure = describeCurrentFailure();
    }
    const std::vector<std::string> failures = ranks_.gather(failure);
    notes = fmt::format("{}", fmt::join(ranks_.gather(notes), ""));
    for (int rank = 0; leads() && rank < ranks_.count(); ++rank) {
        if (!failures[rank].empty())
            throw Error(rank == 0 ? failures[0] : fmt::format("On rank {}: {}", rank, failures[rank]));
    }
    return notes;
}

Domain& Crew::start(gpu::Device& device, const System& system, Summation summation, const ForceOptions& forces,
                    std::span<Bias* const> biases) {
    if (wish_.meshRanks >= ranks_.count())
        throw Error(
            fmt::format("-npme {} leaves none of the {} ranks for the atoms.", wish_.meshRanks, ranks_.count()));
    if (wish_.meshRanks > 0 && !system.settings.hasMesh())
        throw Error("-npme asks for PME ranks, but the input has no PME.");
    const DomainOptions options{summation, forces, wish_};
    order(pack(std::int8_t{starting}, options, system));
    try {
        notes_ = attempt([&](std::string&) {
            domain_ = std::make_unique<Domain>(device, ranks_, system, options, biases, stopRequests_);
        });
        call<&Domain::inviteGuests>();
    } catch (...) {
        stop();
        throw;
    }
    return *domain_;
}

std::string Crew::assign(const std::string& task) {
    order(pack(std::int8_t{assigning}, task));
    return attempt([](std::string&) {});
}

void Crew::dismiss(int exitCode) { order(pack(std::int8_t{dismissing}, exitCode)); }

int Crew::follow(const Duties& duties) {
    for (std::string parcel;; parcel = {}) {
        ranks_.broadcast(parcel);
        auto number = static_cast<std::int8_t>(parcel.at(0));
        if (number == dismissing) {
            int exitCode = 0;
            unpack(parcel, number, exitCode);
            stop();
            return exitCode;
        }
        if (number == starting) {
            attempt([&](std::string& notes) {
                stop();
                DomainOptions options;
                unpack(std::exchange(parcel, {}), number, options, system_);
                gpu::Device& device = duties.prepare(system_, notes);
                domain_ =
                    std::make_unique<Domain>(device, ranks_, system_, options, std::span<Bias* const>{}, stopRequests_);
            });
        } else if (number == assigning) {
            std::string task;
            unpack(parcel, number, task);
            attempt([&](std::string& notes) { notes = duties.chore(system_, task); });
        } else {
            obey(std::exchange(parcel, {}));
        }
    }
}

}  // namespace wavemd::md
