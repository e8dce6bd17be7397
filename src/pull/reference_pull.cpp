#include "pull/reference_pull.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "pull/constraints.hpp"
#include "pull/history.hpp"

namespace wavemd::pull {
namespace {

template <class TermsOf>
SiteSums<double> sumOverMembers(const Model& model, int index, const TermsOf& termsOf) {
    SiteSums<double> sums{};
    for (int at = model.sites[index].firstMember; at < model.sites[index].endMember; ++at) {
        const SiteSums<double> terms = termsOf(at, model.members[at].atom);
        for (int k = 0; k < mostSiteSums; ++k) sums[k] += model.members[at].share * terms[k];
    }
    return sums;
}

}  // namespace

struct ReferencePull::Team {
    const Model* model;
    RowHead now;
    md::BiasTotals* totals;
    double restraintLambda = 0;

    template <class Work>
    void forEach(int first, int end, const Work& work) const {
        for (int index = first; index < end; ++index) work(index);
    }
    [[noreturn]] void fail(const Complaint& complaint) const { throw Error(explain(*model, complaint, now.step)); }
    static bool failed() { return false; }  // a fault is thrown at once
    double lambda() const { return restraintLambda; }
    void addEnergy(double energy, double slope) const {
        totals->energy += energy;
        totals->slope += slope;
    }
    void addVirial(const Tensor& virial) const { totals->virial += virial; }
};

ReferencePull::ReferencePull(Session& session)
    : session_(&session),
      state_(session.start),
      siteStates_(session.model.sites.size()),
      coordinateStates_(session.model.coordinates.size()),
      tape_(session.model.nodes.size()),
      before_(session.model.members.size()),
      rowEntries_(session.model.coordinates.size()) {}

Tables<ReferencePull::Span> ReferencePull::tables() {
    const Model& model = session_->model;
    return {model.constants,
            model.sites,
            model.uses,
            model.coordinates,
            model.nodes,
            siteStates_,
            coordinateStates_,
            tape_,
            {&now_, 1},
            {&state_.progress, 1},
            state_.previousCentres,
            state_.histories,
            {&rowCount_, 1},
            {&rowHead_, 1},
            rowEntries_};
}

RowHead ReferencePull::headAt(std::int64_t step) const {
    const Constants& constants = session_->model.constants;
    return headOf(constants, step, session_->rerunTime.value_or(timeOf(constants, step)));
}

void ReferencePull::locateSites(const Team& team, int end, const md::Box<double>& box, std::span<const Double3> x) {
    const Tables<Span> data = tables();
    for (int index = 0; index < end; ++index) {
        const Frame<double> frame =
            frameOf(data, index, box, team.now.time, session_->centresAreStale, [&](int atom) { return x[atom]; });
        locateSite(data, team, index, frame, sumOverMembers(session_->model, index, [&](int member, int atom) {
                       before_[member] = x[atom];
                       return memberTerms(frame, box, x[atom]);
                   }));
    }
}

void ReferencePull::measure(const Team& team, const md::Box<double>& box, std::span<const Double3> x,
                            bool constraintsOnly) {
    const Tables<Span> data = tables();
    if (!session_->givenCentres.empty()) {
        std::ranges::copy(std::exchange(session_->givenCentres, {}), state_.previousCentres.begin());
    } else if (session_->centresAreStale) {
        locateSites(team, data.constants.groupCount, box, x);
        rememberCentres(data, team);
    }
    session_->centresAreStale = false;
    locateSites(team, constraintsOnly ? data.constants.groupCount : data.siteCount(), box, x);
    measureCoordinates(data, team, box, team.now, constraintsOnly);
}

void ReferencePull::record(const Team& team) {
    rowCount_ = 0;
    recordStep(tables(), team);
    if (rowCount_ > 0) session_->addRows({&rowHead_, 1}, rowEntries_);
}

md::BiasTotals ReferencePull::addForces(std::int64_t step, const md::BiasPlan& plan, const md::Box<double>& box,
                                        std::span<const Double3> x, std::span<Double3> forces) {
    md::BiasTotals totals;
    const Team team{&session_->model, headAt(step), &totals, plan.restraintLambda};
    measure(team, box, x, false);
    if (session_->external != nullptr) totals.energy += session_->external->apply(step, plan, coordinateStates_);
    computeSiteForces(tables(), team, true);
    rememberCentres(tables(), team);
    for (const Member& member : session_->model.members) {
        const SiteState& site = siteStates_[member.site];
        forces[member.atom] +=
            memberForce(site.frame, spreadOf<double>(site), box, x[member.atom], site.force) * member.share;
    }
    if (session_->recordsWithForces(plan)) record(team);
    return totals;
}

void ReferencePull::noteDirections(std::int64_t step, const md::Box<double>& box, std::span<const Double3> x) {
    md::BiasTotals unused;
    measure({&session_->model, headAt(step), &unused}, box, x, true);
}

Tensor ReferencePull::constrain(const md::BiasConstraintPlan& plan, const md::Box<double>& box, std::span<Double3> x,
                                std::span<Double3> v, double perDisplacement) {
    const Model& model = session_->model;
    md::BiasTotals totals;
    const Team team{&model, now_, &totals};
    for (int index = 0; index < model.constants.groupCount; ++index) {
        locateMovedSite(tables(), index, sumOverMembers(model, index, [&](int member, int atom) {
                            return movedMemberTerms(siteStates_[index].frame, box, x[atom], before_[member]);
                        }));
    }
    solveConstraints(tables(), team, box, plan.stepsAhead, true);
    for (std::size_t at = 0; at < model.members.size(); ++at) {
        const Member& member = model.members[at];
        if (member.mobility == 0) continue;
        const Double3 shift = memberShift(siteStates_[member.site], before_[at], member.mobility);
        x[member.atom] += shift;
        if (!v.empty()) v[member.atom] += shift * perDisplacement;
    }
    if (session_->recordsWithConstraints(plan)) record(team);
    return totals.virial;
}

}  // namespace wavemd::pull
