#pragma once

#include "md/atoms/atoms_device.hpp"
#include "md/atoms/outrun_device.hpp"
#include "pull/constraints.hpp"
#include "pull/history.hpp"
#include "pull/kernels.hpp"

// What the cooperative kernels and their CPU twins have in common: all but the sum over a wave and the barriers.
namespace wavemd::pull {

/// One of `count` threads, which `barrier()` keeps in step.
template <class Barrier>
struct DeviceTeam {
    int rank, count;
    Barrier barrier;
    const md::AtomsView* atoms;
    gpu::DeviceSpan<gpu::Sum> virial;
    const std::int64_t* step;

    template <class Work>
    WAVEMD_DEVICE void forEach(int first, int end, const Work& work) const {
        for (int index = first + rank; index < end; index += count) work(index);
        barrier();
    }
    WAVEMD_DEVICE void fail(const Complaint& complaint) const {
        md::raiseFaultAt(*atoms, *step, md::FaultKind::pull,
                         {static_cast<int>(complaint.trouble), complaint.coordinate, complaint.vector},
                         {static_cast<float>(complaint.first), static_cast<float>(complaint.second)});
    }
    WAVEMD_DEVICE bool failed() const { return atoms->fault[0].kind != md::FaultKind::none; }
    WAVEMD_DEVICE double lambda() const { return atoms->lambdas[0][md::Lambda::restraint]; }
    WAVEMD_DEVICE void addEnergy(double energy, double slope) const {
        gpu::addTo(atoms->totals[md::TotalIndex::linearSlope(md::Lambda::restraint)], slope);
        gpu::addTo(atoms->totals[md::TotalIndex::energy(md::EnergyTerm::pull)], energy);
    }
    WAVEMD_DEVICE void addVirial(const Tensor& more) const {
        WAVEMD_NO_UNROLL
        for (int k = 0; k < 9; ++k) gpu::addTo(virial[k], more[k / 3][k % 3]);
    }
};

template <class Barrier>
WAVEMD_DEVICE DeviceTeam<Barrier> teamFor(const LocateSites& a, int rank, int count, const Barrier& barrier) {
    return {rank,
            count,
            barrier,
            &a.view.atoms,
            a.view.atoms.totals.subspan(md::TotalIndex::virial(0, 0), 9),
            &a.view.atoms.step[0]};
}

template <class Barrier>
WAVEMD_DEVICE DeviceTeam<Barrier> teamFor(const ConstrainSites& a, int rank, int count, const Barrier& barrier) {
    return {rank, count, barrier, &a.view.atoms, a.virial, &a.view.tables.now[0].step};  // the update has counted on
}

WAVEMD_DEVICE md::Box<double> preciseBox(const PullView& view) {
    const md::Box<float>& box = view.atoms.cell[0].box;
    return {box.vectors.as<double>(), box.inverseDiagonal.as<double>()};
}

WAVEMD_DEVICE double timeOf(const LocateSites& a) {
    return a.hasTime ? a.time : timeOf(a.view.tables.constants, a.view.atoms.step[0]);
}

WAVEMD_DEVICE Frame<float> frameFor(const LocateSites& a, int site) {
    const md::AtomsView& atoms = a.view.atoms;
    const auto positionOf = [&](int atom) { return md::positionAt(atoms, atoms.slotOfAtom[atom]).as<double>(); };
    return frameOf(a.view.tables, site, preciseBox(a.view), timeOf(a), a.goal == Goal::firstCentres, positionOf)
        .as<float>();
}

WAVEMD_DEVICE Frame<float> frameFor(const ConstrainSites& a, int site) {
    return a.view.tables.siteStates[site].frame.as<float>();
}

WAVEMD_DEVICE SiteSums<float> termsFor(const LocateSites& a, const Frame<float>& frame, const md::Box<float>& box,
                                       int member, const Float3& x) {
    if (!a.view.before.empty()) a.view.before[member] = withW(x, 0);
    return memberTerms(frame, box, x);
}

WAVEMD_DEVICE SiteSums<float> termsFor(const ConstrainSites& a, const Frame<float>& frame, const md::Box<float>& box,
                                       int member, const Float3& x) {
    const Float4 before = a.view.before[member];
    return movedMemberTerms(frame, box, x, before.xyz());
}

/// The sums over every `stride`th member of a chunk, from the `lane`th on. A batch's loads are all issued before the
/// first is used, so that their waits overlap.
template <class Arguments>
WAVEMD_DEVICE SiteSums<double> sumChunk(const Arguments& a, const Chunk& chunk, int lane, int stride) {
    constexpr int batch = 4;
    const md::Box<float> box = a.view.atoms.cell[0].box;
    const Frame<float> frame = frameFor(a, chunk.site);
    SiteSums<double> sums{};
    for (int first = chunk.firstMember + lane; first < chunk.endMember; first += batch * stride) {
        std::array<Float4, batch> loaded{};  // position and share
        WAVEMD_UNROLL
        for (int k = 0; k < batch && k * stride < Chunk::mostMembers; ++k) {
            const DeviceMember member = a.view.members[std::min(first + k * stride, chunk.endMember - 1)];
            loaded[k] = withW(md::positionAt(a.view.atoms, member.slot), member.share);
        }
        WAVEMD_UNROLL
        for (int k = 0; k < batch && k * stride < Chunk::mostMembers; ++k) {
            if (first + k * stride >= chunk.endMember) continue;
            const SiteSums<float> terms = termsFor(a, frame, box, first + k * stride, loaded[k].xyz());
            WAVEMD_UNROLL
            for (int sum = 0; sum < mostSiteSums; ++sum) {
                if (sum < sumCount(frame.kind)) sums[sum] += static_cast<double>(terms[sum]) * loaded[k].w;
            }
        }
    }
    return sums;
}

// A Sum rounds each chunk's term to 1e-9. With this factor, a thousand chunks still give a centre to 1e-11 nm.
inline constexpr double siteSumScale = 0x1p12;

WAVEMD_DEVICE void addToSite(const PullView& view, int site, int sum, double value) {
    gpu::addTo(view.sums[site * mostSiteSums + sum], value * siteSumScale);
}

WAVEMD_DEVICE SiteSums<double> takeSums(const PullView& view, int site) {
    SiteSums<double> sums{};
    WAVEMD_UNROLL
    for (int sum = 0; sum < mostSiteSums; ++sum)
        sums[sum] = view.sums[site * mostSiteSums + sum].value() / siteSumScale;
    WAVEMD_UNROLL
    for (int sum = 0; sum < mostSiteSums; ++sum) view.sums[site * mostSiteSums + sum] = {};
    return sums;
}

WAVEMD_DEVICE Float3 forceOnMember(const PullView& view, const DeviceMember& member) {
    const SiteState& site = view.tables.siteStates[member.site];
    const Float3 force = site.force.as<float>() * member.share;
    if (site.frame.kind == SiteKind::plain) return force;
    return memberForce(site.frame.as<float>(), spreadOf<float>(site), view.atoms.cell[0].box,
                       md::positionAt(view.atoms, member.slot), force);
}

WAVEMD_DEVICE void addPullForce(const PullView& view, int slot, const Float3& force) {
    if (force.x != 0 || force.y != 0 || force.z != 0) md::addForce(view.atoms.forces, slot, force);
}

/// Spreads the forces of plain sites, in batches as sumChunk() does.
template <class Team>
WAVEMD_DEVICE void spreadPlainForces(const PullView& view, const Team& team) {
    constexpr int batch = 8;
    const int end = static_cast<int>(view.members.size());
    for (int first = team.rank; first < end; first += batch * team.count) {
        std::array<int, batch> slots{};
        std::array<Float3, batch> forces{};
        WAVEMD_UNROLL
        for (int k = 0; k < batch; ++k) {
            const DeviceMember member = view.members[std::min(first + k * team.count, end - 1)];
            slots[k] = member.slot;
            forces[k] = view.tables.siteStates[member.site].force.template as<float>() * member.share;
        }
        WAVEMD_UNROLL
        for (int k = 0; k < batch; ++k) {
            if (first + k * team.count < end) addPullForce(view, slots[k], forces[k]);
        }
    }
}

template <class Team>
WAVEMD_DEVICE void finish(const LocateSites& a, const Team& team) {
    const Tables<gpu::DeviceSpan>& data = a.view.tables;
    team.forEach(a.firstSite, a.endSite, [&](int site) {
        locateSite(data, team, site, frameFor(a, site).as<double>(), takeSums(a.view, site));
    });
    if (a.goal == Goal::firstCentres) rememberCentres(data, team);
    if (a.goal < Goal::directions) return;
    const RowHead now = headOf(data.constants, a.view.atoms.step[0], timeOf(a));
    if (!a.resumes) measureCoordinates(data, team, preciseBox(a.view), now, a.goal == Goal::directions);
    if (a.goal <= Goal::values) return;
    computeSiteForces(data, team, a.totals);
    if (a.goal == Goal::atomForces) spreadPlainForces(a.view, team);
    rememberCentres(data, team);
    if (a.record) recordStep(data, team, !a.repeated && !md::isVoidStep(a.view.atoms, now.step));
}

template <class Team>
WAVEMD_DEVICE void finish(const ConstrainSites& a, const Team& team) {
    const Tables<gpu::DeviceSpan>& data = a.view.tables;
    team.forEach(0, data.constants.groupCount, [&](int site) { locateMovedSite(data, site, takeSums(a.view, site)); });
    solveConstraints(data, team, preciseBox(a.view), a.plan.stepsAhead, a.plan.totals);
    if (a.plan.record) recordStep(data, team, !a.plan.repeated && !md::isVoidStep(a.view.atoms, data.now[0].step));
}

}  // namespace wavemd::pull
