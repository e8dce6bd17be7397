#include "md/update/integration/perturbed_update.hpp"

#include <algorithm>

#include "gpu/launch.hpp"

namespace wavemd::md {
namespace {

Float2 startAndChange(double start, double change) { return {static_cast<float>(start), static_cast<float>(change)}; }

std::vector<Float2> massesOfAtoms(const Topology& topology) {
    std::vector<Float2> masses(topology.atomCount());
    std::ranges::transform(topology.masses, masses.begin(), [](float mass) { return Float2{mass, 0}; });
    for (const PerturbedAtom& each : topology.perturbedAtoms)
        masses[each.atom] = {each.mass[0], each.mass[1] - each.mass[0]};
    return masses;
}

std::vector<Float2> massesOfGroups(const AtomGroups& groups, const std::vector<Float2>& ofAtoms, std::size_t count) {
    std::vector<Vec2<double>> sums(groups.count() + 1);
    for (int atom = 0; atom < std::ssize(ofAtoms); ++atom) {
        sums[groups.of(atom)].x += ofAtoms[atom].x;
        sums[groups.of(atom)].y += ofAtoms[atom].y;
    }
    std::vector<Float2> masses(count);
    for (std::size_t group = 0; group < count; ++group) masses[group] = startAndChange(sums[group].x, sums[group].y);
    return masses;
}

}  // namespace

PerturbedUpdate::PerturbedUpdate(gpu::Stream& stream, const System& system, const ConstraintList& constraints,
                                 const UpdateGroups& groups, const FollowLambdas& targets)
    : follow_(targets), rate_(system.settings.alchemy.rate) {
    const std::vector<Float2> ofAtoms = massesOfAtoms(system.topology);
    std::vector<int> places;
    std::vector<Float2> masses;
    for (int place = 0; place < std::ssize(groups.atomOfPlace); ++place) {
        const int atom = groups.atomOfPlace[place];
        if (atom < 0 || ofAtoms[atom].y == 0) continue;
        places.push_back(place);
        masses.push_back(ofAtoms[atom]);
    }
    std::vector<Float2> lengths;
    for (const DistanceConstraint& c : std::span(constraints.mobile).first(constraints.measuredCount))
        lengths.push_back(startAndChange(c.start, c.change));
    std::vector<Float2> ofNodes;
    for (const int member : groups.networks.memberOfNode) {
        const int atom = groups.networks.members[member];
        ofNodes.push_back(inverseMassOf(system, atom) > 0 ? ofAtoms[atom] : Float2{});
    }
    places_ = gpu::toDevice(stream, places);
    masses_ = gpu::toDevice(stream, masses);
    groupMasses_ =
        gpu::toDevice(stream, massesOfGroups(system.topology.motionRemovalGroups, ofAtoms, targets.motions.size()));
    measuredLengths_ = gpu::toDevice(stream, lengths);
    nodeMasses_ = gpu::toDevice(stream, ofNodes);
    follow_.perturbed.places = places_.span();
    follow_.perturbed.masses = masses_.span();
    follow_.groupMasses = groupMasses_.span();
    follow_.measuredLengths = measuredLengths_.span();
    follow_.nodeMasses = nodeMasses_.span();
}

void PerturbedUpdate::follow(gpu::Stream& stream, int stepsAhead) const {
    FollowLambdas arguments = follow_;
    arguments.ahead = static_cast<float>(stepsAhead * rate_);
    const std::size_t items =
        std::max({places_.size(), groupMasses_.size(), measuredLengths_.size(), follow_.edges.size()});
    gpu::launch(stream, gpu::items(items), arguments);
}

void PerturbedUpdate::measure(gpu::Stream& stream, gpu::DeviceSpan<gpu::Sum> measures) const {
    gpu::launch(stream, gpu::items(places_.size()), SumMassSlope{follow_.perturbed, measures});
}

}  // namespace wavemd::md
