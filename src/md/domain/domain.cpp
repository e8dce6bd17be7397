#include "md/domain/domain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/error.hpp"
#include "base/processor.hpp"
#include "gpu/runtime.hpp"
#include "md/domain/homes.hpp"
#include "md/neighbours/leeway.hpp"

namespace wavemd::md {
namespace {

template <class T>
std::vector<T> joined(const std::vector<std::vector<T>>& lists) {
    const std::vector<std::size_t> sizes = comm::sizesOf(lists);
    std::vector<T> all;
    all.reserve(std::reduce(sizes.begin(), sizes.end()));
    for (const std::vector<T>& list : lists) all.insert(all.end(), list.begin(), list.end());
    return all;
}

}  // namespace

/// What only the set-up needs.
struct Domain::Layout {
    Layout(const comm::Ranks& ranks, const System& system, int meshRanks, std::span<Bias* const> biases)
        : starts(homeStarts(system.topology, ranks.count() - meshRanks)) {
        starts.resize(ranks.count() + 1, starts.back());
        home = {.role = Holding::Role::home,
                .first = starts[ranks.index()],
                .end = starts[ranks.index() + 1],
                .leads = ranks.index() == 0};
        std::vector<int> ofBiases;
        for (const Bias* bias : biases) std::ranges::copy(bias->atoms(), std::back_inserter(ofBiases));
        home.guests = guestsOf(system.topology, home, std::move(ofBiases));
        const ConstraintList all = ConstraintList::of(system);
        measuredConstraints = all.measuredCount;
        constraints = ownConstraints(all, home);
        sites = ownSites(SiteList::of(system.topology), home);
        groups = UpdateGroups::of(system, constraints, sites, home);
    }

    Holding homeWith(decltype(Holding::sumOverRanks) sum) {
        home.sumOverRanks = std::move(sum);
        return home;
    }

    std::vector<int> starts;
    Holding home;
    int measuredConstraints;
    ConstraintList constraints;
    SiteList sites;
    UpdateGroups groups;
};

Domain::Domain(gpu::Device& device, const comm::Ranks& ranks, const System& system, const DomainOptions& options,
               std::span<Bias* const> biases, std::function<int()> stopRequests)
    : Domain(device, ranks, system, options, Layout(ranks, system, options.wish.meshRanks, biases)) {
    stopRequests_ = std::move(stopRequests);
    for (Bias* bias : biases) {
        const bool slow = bias->isSlow(system.settings.multipleSteps);
        biases_.push_back(&bias->onDevice(stream_, slow ? homeForces_.slowView() : home_.view(), searchInterval()));
        (slow ? slowBiases_ : fastBiases_).push_back(biases_.back());
        if (bias->constrains()) constraining_.push_back(biases_.back());
    }
}

Domain::Domain(gpu::Device& device, const comm::Ranks& ranks, const System& system, const DomainOptions& options,
               Layout layout)
    : ranks_(ranks),
      system_(system),
      stream_(device, gpu::Priority::high),
      transfer_(ranks, device),
      home_(stream_, system, options.summation,
            layout.homeWith([this](gpu::Stream& stream, gpu::DeviceSpan<gpu::Sum> sums) {
                gpu::upload(stream, sumOverRanks(stream, sums), sums);
            })),
      closedTotals_(device, home_.view().totals.size()),
      homeForces_(stream_, system, home_, options.forces),
      region_(stream_, transfer_, system, home_, options.forces, options.wish),
      guests_(transfer_),
      coupling_(stream_, system, withClosedTotals()),
      integrator_(stream_, system, layout.constraints, layout.groups, Leeway::of(system, region_.schedule()),
                  home_.view(), coupling_),
      sites_(stream_, layout.sites, layout.groups.siteInUpdate, home_.view()),
      measuredConstraints_(layout.measuredConstraints),
      atSearch_(device, home_.view().xq.size()),
      fault_(device, 1),
      homeStarts_(std::move(layout.starts)),
      asIfApart_(options.wish.asIfApart) {}

/// Work that is still enqueued must not outlive its buffers.
Domain::~Domain() {
    try {
        stream_.synchronize();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): nobody is left to use the results
    }
}

/// Between ranks on one GPU, the MPI copies with a kernel, which waits until the pairs before it have all started.
void Domain::fitLaunchesToSharing() {
    constexpr int clustersPerMultiprocessor = 64, inChecks = 24;
    const gpu::DeviceProperties& device = stream_.device().properties();
    const std::string own = hostName() + ' ' + stream_.device().runtime().busId;
    const bool isShared = std::ranges::count(ranks_.gather(own), own) > 1 && !asIfApart_;
    if (device.kind == gpu::DeviceKind::cpu) return;
    if (ranks_.count() == 1) clustersPerLaunch_ = inChecks;
    if (isShared && transfer_.isDirect() && system_.settings.hasMesh())
        clustersPerLaunch_ = clustersPerMultiprocessor * device.multiprocessors;
}

void Domain::inviteGuests() {
    fitLaunchesToSharing();
    const Holding& holding = home_.holding();
    std::vector<std::vector<int>> wanted(ranks_.count());
    for (const int atom : holding.guests) {
        const auto rank = std::ranges::upper_bound(homeStarts_, atom) - homeStarts_.begin() - 1;
        wanted[rank].push_back(atom - homeStarts_[rank]);
    }
    const std::vector<std::size_t> coming = comm::sizesOf(wanted);
    const std::vector<std::vector<int>> asked = comm::swapLists(ranks_, std::move(wanted));
    gpu::upload(stream_, joined(asked), guests_.lay(stream_.device(), comm::sizesOf(asked), coming));
    std::vector<int> slots(holding.guests.size());
    std::iota(slots.begin(), slots.end(), static_cast<int>(home_.ownSlots()));
    gpu::upload(stream_, slots, guests_.slots(stream_.device(), slots.size()));
}

AtomsView Domain::withClosedTotals() {
    AtomsView atoms = home_.view();
    atoms.totals = closedTotals_.span();
    return atoms;
}

void Domain::load(const RunState& state) {
    home_.setPositions(toMoveAtoms(), state.configuration.x, state.configuration.box);
    region_.followBox(stream_);
    home_.setLambdas(stream_, state.alchemy.lambdas);
    integrator_.load(stream_, state.step, state.configuration.v);
    coupling_.load(stream_, CouplingData<float>::from(system_.settings, state));
    sendToGuests();
    for (DeviceBias* bias : biases_) bias->afterSearch(stream_);
}

Fault Domain::search() {
    integrator_.prepareToWrap(stream_);
    region_.wrap(toMoveAtoms());
    const Fault fault = agreeOnFault(false);
    if (fault.kind != FaultKind::none) return fault;
    postToGuests();  // they travel with the region's new atoms
    region_.search(stream_, gpu::toHost(stream_, coupling_.view().state)[0].box.as<double>());
    copiesAreCurrent_ = true;
    homeForces_.search(stream_);
    integrator_.findSlots(stream_);
    for (DeviceBias* bias : biases_) bias->afterSearch(stream_);
    return fault;
}

void Domain::addForces(const ForcePlan& plan, bool biasRecords, SiteChoice sites) {
    if (!copiesAreCurrent_) sendPositions();
    homeForces_.growLambdas(stream_);
    for (DeviceBias* bias : biases_)
        bias->start(stream_,
                    {.step = integrator_.step(), .totals = plan.totals, .record = biasRecords, .seesAllForces = false});
    homeForces_.addForces(stream_, plan);
    ForcePlan ofRegion = plan;
    ofRegion.clustersPerLaunch = clustersPerLaunch_;
    region_.forces().addForces(stream_, ofRegion);
    for (DeviceBias* bias : slowBiases_) bias->join(stream_);
    homeForces_.join(stream_);
    region_.forces().join(stream_);
    for (DeviceBias* bias : fastBiases_) bias->join(stream_);
    returnForces();
    sites_.spread(stream_, sites, plan.totals);
}

void Domain::addSlowForces(float weight) {
    homeForces_.addSlowForces(stream_, weight, false);
    region_.forces().addSlowForces(stream_, weight, false);
    returnForces();
    sites_.spread(stream_, SiteChoice::all, false);
}

void Domain::sendToGuests() {
    postToGuests();
    transfer_.exchange(stream_);
}

void Domain::sendPositions(const std::function<void()>& meanwhile) {
    postToGuests();
    region_.postPositions(stream_);
    transfer_.exchange(stream_, meanwhile);
    copiesAreCurrent_ = true;
}

void Domain::returnForces() {
    guests_.postForces(stream_, home_.view().forces, home_.view().forces);
    region_.postForces(stream_);
    transfer_.exchange(stream_);
}

std::vector<gpu::Sum> Domain::sumOverRanks(gpu::Stream& stream, gpu::DeviceSpan<gpu::Sum> sums) {
    std::vector<std::int64_t> words = gpu::toHost(stream, sums.viewAs<std::int64_t>());
    ranks_.sum(words);
    std::vector<gpu::Sum> all(sums.size());
    std::memcpy(all.data(), words.data(), sizeof(gpu::Sum) * all.size());
    return all;
}

void Domain::couple(const CouplingPlan& asked) {
    CouplingPlan plan = asked;
    plan.step -= integrator_.step();
    integrator_.measure(stream_, plan);
    const auto collect = [&](gpu::DeviceSpan<gpu::Sum> from, gpu::DeviceSpan<gpu::Sum> to) {
        const std::vector<gpu::Sum> all = sumOverRanks(stream_, from);
        gpu::clear(stream_, from);
        if (leads()) gpu::upload(stream_, all, to);
    };
    if (plan.takesKinetic || plan.removesMotion || plan.observes)
        collect(coupling_.view().measures, coupling_.view().measures);
    if (plan.observes) collect(home_.view().totals, closedTotals_.span());
    if (leads()) coupling_.run(stream_, plan);
    if (!(plan.setsFactors || plan.changesAtoms() || plan.reducesBox || plan.deformsBox || plan.fitsFlow)) return;
    copiesAreCurrent_ = false;
    shareCoupling();
    region_.followBox(stream_);
    if (plan.changesAtoms()) integrator_.follow(stream_, plan);
}

void Domain::shareCoupling() {
    const CouplingView& view = coupling_.view();
    const std::array parts{view.state.viewAs<char>(), view.baths.viewAs<char>(), view.motions.viewAs<char>(),
                           home_.view().cell.viewAs<char>()};
    std::string bytes;
    for (const gpu::DeviceSpan<char>& part : parts) {
        if (leads()) std::ranges::copy(gpu::toHost(stream_, part), std::back_inserter(bytes));
    }
    ranks_.broadcast(bytes);
    std::span<const char> rest(bytes);
    for (const gpu::DeviceSpan<char>& part : parts) {
        if (!leads()) gpu::upload(stream_, rest.first(part.size()), part);
        rest = rest.subspan(part.size());
    }
}

void Domain::noteBiasDirections() {
    sendToGuests();
    for (DeviceBias* bias : constraining_) bias->noteDirections(stream_);
}

/// The biases take the displacements for velocities, and those of guests go home as forces would.
void Domain::constrainBias(const BiasConstraintPlan& plan, double perDisplacement) {
    const AtomsView& atoms = home_.view();
    const gpu::DeviceSpan<Float4> made = gpu::roomFor(stream_.device(), shiftsMade_, atoms.xq.size());
    const gpu::DeviceSpan<Float4> due = gpu::roomFor(stream_.device(), shiftsDue_, atoms.xq.size());
    sendToGuests();
    for (DeviceBias* bias : constraining_)
        bias->constrain(stream_, plan, {made, atoms.slotOfAtom, 1},
                        coupling_.view().measures.subspan(MeasureIndex::constraintVirial, 9));
    guests_.postForces(stream_, {.floats = made}, {.floats = due});
    transfer_.exchange(stream_);
    const PlacesView& places = integrator_.places();
    gpu::launch(toMoveAtoms(), gpu::items(places.slots.size()),
                ShiftHome{atoms, places, made, due, static_cast<float>(perDisplacement)});
}

Fault Domain::agreeOnFault(bool sendsPositions) {
    const auto countIf = [](bool holds) { return std::int64_t{holds ? 1 : 0}; };
    Fault fault;
    std::array<std::int64_t, 4> counts{};
    const auto count = [&] {
        fault = fault_.span()[0];
        const int stops = stopRequests_ ? stopRequests_() : 0;
        counts = {countIf(fault.kind != FaultKind::none), countIf(fault.outrun != 0), countIf(stops > 0),
                  countIf(stops > 1)};
        if (counts[0] + counts[1] > 0) gpu::clear(stream_, home_.view().fault);
        ranks_.sum(counts);
    };
    gpu::download(stream_, home_.view().fault, fault_.span());
    sendsPositions ? sendPositions(count) : transfer_.exchange(stream_, count);
    stopsOfAll_ = static_cast<int>(countIf(counts[2] > 0) + countIf(counts[3] > 0));
    if (counts[0] > 0) {
        for (const std::vector<Fault>& other :
             comm::swapLists(ranks_, std::vector(ranks_.count(), std::vector{fault}))) {
            if (other[0].kind != FaultKind::none && (fault.kind == FaultKind::none || other[0].step < fault.step))
                fault = other[0];
        }
    }
    fault.outrun = counts[1] > 0 ? 1 : 0;
    return fault;
}

std::vector<Float3> Domain::gather(Vectors which) {
    std::vector<std::vector<Float3>> lists(ranks_.count());
    if (which == Vectors::velocities) {
        lists[0].resize(home_.ownSlots());
        const std::vector<Float4> byPlace = gpu::toHost(stream_, integrator_.velocities());
        for (std::size_t place = 0; place < byPlace.size(); ++place) {
            if (const int atom = integrator_.atomOfPlace()[place]; atom >= 0)
                lists[0][atom - home_.holding().first] = byPlace[place].xyz();
        }
    } else {
        lists[0] = which == Vectors::positions ? home_.positions(stream_) : home_.forces(stream_);
    }
    return joined(comm::swapLists(ranks_, std::move(lists)));
}

std::vector<std::string> Domain::describe() const {
    std::vector<std::string> lines = region_.describe();
    lines.push_back(
        fmt::format("The system is split over {} ranks, whose messages go {}", ranks_.count(),
                    transfer_.isDirect() ? "straight from the devices' memory" : "through the host's memory"));
    lines.push_back("On rank 0: " + integrator_.describe());
    return lines;
}

CouplingData<float> Domain::coupling() {
    return {gpu::toHost(stream_, coupling_.view().state)[0], gpu::toHost(stream_, coupling_.view().baths)};
}

EnergySample Domain::energies() {
    std::vector<double> totals;
    for (const gpu::Sum& sum : gpu::toHost(stream_, closedTotals_.span())) totals.push_back(sum.value());
    EnergySample sample = coupling().sample(system_.settings, totals, measuredConstraints_);
    for (const DeviceBias* bias : biases_) sample.biases.push_back(gpu::toHost(stream_, bias->observed()));
    return sample;
}

std::vector<std::vector<double>> Domain::biasStates() {
    std::vector<std::vector<double>> states;
    for (DeviceBias* bias : biases_) states.push_back(gpu::toHost(stream_, bias->state()));
    return states;
}

}  // namespace wavemd::md
