#include "pull/device_pull.hpp"

#include <algorithm>
#include <utility>

#include "gpu/launch.hpp"

namespace wavemd::pull {
namespace {

/// Up to here, one block spreads the forces in less time than a further launch takes.
constexpr std::size_t mostMembersForOneBlock = 3072;

template <class Wanted>
std::vector<Chunk> chunksOf(const Model& model, const Wanted& wanted) {
    std::vector<Chunk> chunks;
    for (int index = 0; index < std::ssize(model.sites); ++index) {
        const Site& site = model.sites[index];
        if (!wanted(site)) continue;
        for (int first = site.firstMember; first < site.endMember; first += Chunk::mostMembers) {
            chunks.push_back({index, first, std::min(first + Chunk::mostMembers, site.endMember)});
        }
    }
    return chunks;
}

bool isCylinder(const Site& site) { return site.kind == SiteKind::cylinder; }

}  // namespace

DevicePull::DevicePull(gpu::Stream& stream, Session& session, const md::AtomsView& atoms, int searchInterval)
    : session_(&session),
      main_(&stream),
      rows_(stream.device(), session, std::max(searchInterval, 1)),
      spreadsAtOnce_(session.model.members.size() <= mostMembersForOneBlock &&
                     std::ranges::all_of(session.model.sites, [](const Site& s) { return s.kind == SiteKind::plain; })),
      sites_(gpu::toDevice(stream, session.model.sites)),
      uses_(gpu::toDevice(stream, session.model.uses)),
      coordinates_(gpu::toDevice(stream, session.model.coordinates)),
      nodes_(gpu::toDevice(stream, session.model.nodes)),
      siteStates_(stream.device(), sites_.size()),
      coordinateStates_(stream.device(), coordinates_.size()),
      tape_(stream.device(), nodes_.size()),
      now_(stream.device(), 1),
      state_(gpu::toDevice(stream, session.start.numbers())),
      sums_(stream.device(), sites_.size() * mostSiteSums),
      arrivals_(stream.device(), 1),
      before_(stream.device(), session.model.constrains ? session.model.members.size() : 0),
      own_(stream, gpu::Priority::high) {
    uploadMembers(stream);
    uploadMovableAtoms(stream);
    view_ = {atoms, makeTables(), members_.span(), before_.span(), sums_.span(), arrivals_.span()};
}

void DevicePull::uploadMembers(gpu::Stream& stream) {
    const Model& model = session_->model;
    std::vector<DeviceMember> members;
    std::vector<int> atoms;
    for (const Member& member : model.members) {
        members.push_back({0, member.site, static_cast<float>(member.share), static_cast<float>(member.mobility)});
        atoms.push_back(member.atom);
    }
    members_ = gpu::toDevice(stream, members);
    atomOfMember_ = gpu::toDevice(stream, atoms);
    groupChunks_ = gpu::toDevice(stream, chunksOf(model, [](const Site& site) { return !isCylinder(site); }));
    cylinderChunks_ = gpu::toDevice(stream, chunksOf(model, isCylinder));
    constrainedChunks_ = gpu::toDevice(stream, chunksOf(model, [](const Site& site) { return site.constrained; }));
}

void DevicePull::uploadMovableAtoms(gpu::Stream& stream) {
    const std::vector<Member>& members = session_->model.members;
    std::vector<int> memberships;
    for (int index = 0; index < std::ssize(members); ++index) {
        if (members[index].mobility != 0) memberships.push_back(index);
    }
    std::ranges::stable_sort(memberships, {}, [&](int index) { return members[index].atom; });
    std::vector<int> starts;
    for (int at = 0; at < std::ssize(memberships); ++at) {
        if (at == 0 || members[memberships[at]].atom != members[memberships[at - 1]].atom) starts.push_back(at);
    }
    starts.push_back(static_cast<int>(memberships.size()));
    membershipStarts_ = gpu::toDevice(stream, starts);
    memberships_ = gpu::toDevice(stream, memberships);
}

Tables<gpu::DeviceSpan> DevicePull::makeTables() {
    gpu::DeviceSpan<double> numbers = state_.span();
    Tables<gpu::DeviceSpan> tables{
        .constants = session_->model.constants,
        .sites = sites_.span(),
        .uses = uses_.span(),
        .coordinates = coordinates_.span(),
        .nodes = nodes_.span(),
        .siteStates = siteStates_.span(),
        .coordinateStates = coordinateStates_.span(),
        .tape = tape_.span(),
        .now = now_.span(),
        .progress = gpu::carve<Progress>(numbers, 1),
        .previousCentres = gpu::carve<Double3>(numbers, session_->model.previousCentreCount()),
        .histories = gpu::carve<CoordinateHistory>(numbers, coordinates_.size())};
    rows_.attach(tables);
    return tables;
}

LocateSites DevicePull::pass(bool cylinders, Goal goal) const {
    const int groupCount = view_.tables.constants.groupCount;
    return {.view = view_,
            .chunks = cylinders ? cylinderChunks_.span() : groupChunks_.span(),
            .firstSite = cylinders ? groupCount : 0,
            .endSite = cylinders ? view_.tables.siteCount() : groupCount,
            .goal = goal,
            .hasTime = session_->rerunTime.has_value(),
            .time = session_->rerunTime.value_or(0)};
}

void DevicePull::locateGroups(gpu::Stream& stream, Goal goal) const {
    gpu::launch(stream, gpu::waves(groupChunks_.size()), pass(false, goal));
}

void DevicePull::afterSearch(gpu::Stream& stream) {
    gpu::launch(stream, gpu::items(members_.size()),
                FindMemberSlots{members_.span(), atomOfMember_.span(), view_.atoms.slotOfAtom});
    if (!session_->givenCentres.empty()) {
        gpu::upload(stream, std::exchange(session_->givenCentres, {}), view_.tables.previousCentres);
    } else if (session_->centresAreStale) {
        locateGroups(stream, Goal::firstCentres);
    }
    session_->centresAreStale = false;
    rows_.afterSearch(stream);
}

void DevicePull::start(gpu::Stream& stream, const md::BiasPlan& plan) {
    own_.waitFor(stream);
    const bool cylinders = cylinderChunks_.size() > 0;
    if (cylinders) locateGroups(own_, Goal::locations);
    LocateSites last = pass(cylinders, Goal::values);
    if (session_->external != nullptr) {
        gpu::launch(own_, gpu::waves(last.chunks.size()), last);
        session_->external->launch(own_, plan, coordinateStates_.span());
        last.chunks = {};
        last.endSite = last.firstSite;
        last.resumes = true;
    }
    last.goal = spreadsAtOnce_ ? Goal::atomForces : Goal::siteForces;
    last.totals = plan.totals;
    last.record = session_->recordsWithForces(plan);
    last.repeated = plan.repeated;
    gpu::launch(own_, gpu::waves(std::max<std::size_t>(last.chunks.size(), 1)), last);
    if (!spreadsAtOnce_) gpu::launch(own_, gpu::items(members_.size()), SpreadSiteForces{view_});
}

void DevicePull::constrain(gpu::Stream& stream, const md::BiasConstraintPlan& plan,
                           const md::BiasVelocities& velocities, gpu::DeviceSpan<gpu::Sum> virial) {
    const md::BiasConstraintPlan own{plan.totals, session_->recordsWithConstraints(plan), plan.stepsAhead,
                                     plan.repeated};
    gpu::launch(stream, gpu::waves(constrainedChunks_.size()),
                ConstrainSites{view_, constrainedChunks_.span(), own, virial});
    gpu::launch(stream, gpu::items(membershipStarts_.size() - 1),
                ShiftAtoms{view_, atomOfMember_.span(), membershipStarts_.span(), memberships_.span(), velocities});
}

std::string DevicePull::explain(const md::Fault& fault) const {
    const auto [trouble, coordinate, vector] = fault.subjects;
    return pull::explain(session_->model,
                         {static_cast<Trouble>(trouble), coordinate, vector, fault.values[0], fault.values[1]},
                         fault.step);
}

}  // namespace wavemd::pull
