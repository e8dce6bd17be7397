#include "md/update/integration/device_integrator.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/launch.hpp"
#include "gpu/tuning.hpp"
#include "md/model/perturbation.hpp"

namespace wavemd::md {
namespace {

std::vector<Edge> measuredConstraintsOf(const ConstraintList& list) {
    std::vector<Edge> edges;
    for (const DistanceConstraint& c : std::span(list.mobile).first(list.measuredCount)) {
        edges.push_back({c.from, c.to, static_cast<float>(c.length)});
    }
    return edges;
}

}  // namespace

DeviceIntegrator::DeviceIntegrator(gpu::Stream& stream, const System& system, const ConstraintList& constraints,
                                   const UpdateGroups& groups, const Leeway& leeway, const AtomsView& atoms,
                                   const DeviceCoupling& coupling)
    : system_(system),
      atomOfPlace_(groups.atomOfPlace),
      atoms_(gpu::toDevice(stream, atomOfPlace_)),
      slots_(stream.device(), placeCount()),
      velocities_(stream.device(), placeCount()),
      origins_(stream.device(), placeCount()),
      squaredLengths_(gpu::toDevice(stream, groups.squaredLengths)),
      siteParameters_(gpu::toDevice(stream, groups.siteParameters)),
      nodeMoves_(stream.device(), groups.networks.memberOfNode.size()),
      nodeVelocities_(stream.device(), nodeMoves_.size()),
      leeways_(gpu::toDevice(stream, leeway.ofAtom)),
      steps_(stream.device(), 2),
      measuredConstraints_(gpu::toDevice(stream, measuredConstraintsOf(constraints))),
      networks_(stream, groups.networks, system.settings.constraints),
      motionPeriod_(static_cast<float>(coupling.parameters().motionPeriod)) {
    constexpr std::size_t mostStagedBytes = 60 << 10;  // with the kernel's own, what every GPU has
    stagesNetworks_ =
        gpu::tuningOf(stream.device()).shapes.stagesNetworks && networks_.mostWorkBytes() <= mostStagedBytes;
    uploadPlaces(stream);
    if (system.settings.integrator == Integrator::stochastic) noise_ = gpu::toDevice(stream, makeNoiseTable());
    const MoveArguments common{
        .atoms = atoms,
        .places = {atoms_.span(), slots_.span(), velocities_.span(), masses_.span(), traits_.span(), origins_.span()},
        .longestMove = static_cast<float>(longestMoveOf(system.settings)),
        .coupling = coupling.view(),
        .noise = noise_.span(),
        .seed = system.settings.seed,
        .nodeMoves = nodeMoves_.span(),
        .nodeVelocities = nodeVelocities_.span()};
    // There is an item even with no groups, since item 0 counts the steps.
    const int items = std::max(1, groups.ranges.singles.firstItem + groups.ranges.singles.count);
    groups_ = {common,
               groups.ranges,
               squaredLengths_.span(),
               siteParameters_.span(),
               networks_.view().nodeOfMember,
               steps_.span(),
               0,
               items,
               leeway.stride,
               leeway.penalty};
    networkMove_ = {common, networks_.view(), groups.ranges.networks.firstPlace};
    if (system.settings.minimises()) return;
    std::vector<Float3> accelerations;
    for (const Double3& each : system.settings.drive.accelerations) accelerations.push_back(each.as<float>());
    accelerations_ = gpu::toDevice(stream, accelerations);
    drive_ = {atoms, common.places, common.coupling, Drive<float>::of(system)};
    if (!perturbsAtoms(system.topology, Lambda::mass) && !perturbsConstraints(system.topology)) return;
    perturbed_.emplace(stream, system, constraints, groups,
                       FollowLambdas{.lambdas = atoms.lambdas,
                                     .perturbed = {.velocities = velocities_.span()},
                                     .massOfPlace = masses_.span(),
                                     .motions = coupling.view().motions,
                                     .measured = measuredConstraints_.span(),
                                     .networks = networks_.view(),
                                     .edges = networks_.edges(),
                                     .neighbours = networks_.neighbours()});
}

void DeviceIntegrator::uploadPlaces(gpu::Stream& stream) {
    std::vector<float> masses(placeCount());
    std::vector<AtomTraits> traits(placeCount());
    for (std::size_t place = 0; place < placeCount(); ++place) {
        const int atom = atomOfPlace_[place];
        if (atom < 0) continue;
        masses[place] = system_.topology.masses[atom];
        traits[place] = AtomTraits::of(system_, atom);
        partlyFrozen_ = partlyFrozen_ || (traits[place].frozenAxes != 0 && !traits[place].frozen());
    }
    masses_ = gpu::toDevice(stream, masses);
    traits_ = gpu::toDevice(stream, traits);
}

void DeviceIntegrator::load(gpu::Stream& stream, std::int64_t step, std::span<const Float3> velocities) {
    setVelocities(stream, velocities);
    setStep(stream, step);
    findSlots(stream);
}

void DeviceIntegrator::load(gpu::Stream& stream, std::int64_t step, gpu::DeviceSpan<const Float3> velocities,
                            float factor) {
    gpu::launch(stream, gpu::items(placeCount()), ScatterVelocities{groups_.places, velocities, factor});
    setStep(stream, step);
    findSlots(stream);
}

void DeviceIntegrator::setVelocities(gpu::Stream& stream, std::span<const Float3> velocities) {
    std::vector<Float4> byPlace(placeCount());
    for (std::size_t place = 0; place < placeCount(); ++place) {
        const int atom = atomOfPlace_[place];
        if (atom < 0) continue;
        const auto inverseMass = static_cast<float>(inverseMassOf(system_, atom));
        const bool moves = inverseMass > 0 && !velocities.empty();
        byPlace[place] =
            withW(moves ? AtomTraits::of(system_, atom).withoutFrozen(velocities[atom]) : Float3{}, inverseMass);
    }
    gpu::upload(stream, byPlace, velocities_.span());
    if (perturbed_) perturbed_->follow(stream, 0);
}

void DeviceIntegrator::prepareToWrap(gpu::Stream& stream) const {
    if (system_.settings.drive.deforms())
        gpu::launch(stream, gpu::items(placeCount()), PushAtoms{drive_, {}, {}, true});
}

void DeviceIntegrator::setStep(gpu::Stream& stream, std::int64_t step) {
    step_ = step;
    gpu::upload(stream, std::vector(steps_.size(), step), steps_.span());
    gpu::upload(stream, std::span(&step, 1), groups_.atoms.step);
}

void DeviceIntegrator::findSlots(gpu::Stream& stream) const {
    gpu::launch(stream, gpu::items(placeCount()), FindSlots{groups_.atoms, groups_.places, leeways_.span()});
}

void DeviceIntegrator::move(gpu::Stream& stream, const Move<double>& move) {
    if (grows()) perturbed_.value().follow(stream, move.stepsAhead());
    const DriveSettings& drive = system_.settings.drive;
    if (move.kick != 0 && drive.any() && (move.coupled || !drive.deforms()) && !system_.settings.minimises())
        gpu::launch(stream, gpu::items(placeCount()),
                    PushAtoms{drive_, accelerations_.span(), move.as<float>(), false});
    NetworkMove networks = networkMove_;
    GroupMove groups = groups_;
    networks.move = groups.move = move.as<float>();
    groups.parity = static_cast<int>(step_ & 1);
    if (move.endsStep) ++step_;
    const std::size_t batches = networks.networks.batches.size();
    if (stagesNetworks_) {
        gpu::launch(stream, gpu::blocks(batches, networks_.mostWorkBytes()), MoveNetworks{networks});
    } else {
        gpu::launch(stream, gpu::blocks(batches), MoveLargeNetworks{networks});
    }

    const gpu::Grid grid = gpu::items(groups.items);
    if (move.virialFactor != 0) {
        gpu::launch(stream, grid, MoveGroupsWithVirial{groups});
    } else if (!move.endsStep || move.coupled || move.stochastic || partlyFrozen_ ||
               groups.atoms.forces.floats.empty()) {
        gpu::launch(stream, grid, MoveGroups{groups});
    } else if (groups.ranges.sitesPerTriangle > 0) {
        gpu::launch(stream, grid, LeapFrogGroupsWithSites{groups});
    } else {
        gpu::launch(stream, grid, LeapFrogGroups{groups});
    }
}

void DeviceIntegrator::measure(gpu::Stream& stream, const CouplingPlan& plan) const {
    const CouplingView& coupling = groups_.coupling;
    int baths = plan.takesKinetic ? static_cast<int>(coupling.baths.size()) : 0;
    for (; baths > 0 && system_.settings.drive.flows(); --baths)
        gpu::launch(stream, gpu::items(placeCount()), SumBesideFlow{drive_, baths - 1});
    const int motions = plan.removesMotion ? static_cast<int>(coupling.motions.size()) : 0;
    const int items = static_cast<int>((placeCount() + SumMotion::placesPerItem - 1) / SumMotion::placesPerItem);
    for (int first = 0; first < std::max(baths, motions); first += SumMotion::groups) {
        gpu::launch(stream, gpu::items(items),
                    SumMotion{groups_.places, coupling, items, first, baths > 0, plan.removesMotion});
    }
    for (int group = 0; group < motions && system_.settings.motionRemoval.mode == MotionRemoval::angular; ++group) {
        gpu::launch(stream, gpu::items(placeCount()), SumMoments{groups_.atoms, groups_.places, coupling, group});
    }
    if (perturbed_ && plan.takesKinetic) perturbed_->measure(stream, coupling.measures);
    if (plan.measuresConstraints) {
        gpu::launch(stream, gpu::items(measuredConstraints_.size()),
                    SumDeviations{groups_.atoms, measuredConstraints_.span(), coupling.measures});
    }
}

void DeviceIntegrator::follow(gpu::Stream& stream, const CouplingPlan& plan) const {
    gpu::launch(stream, gpu::items(placeCount()),
                FollowCoupling{groups_.atoms, groups_.places, groups_.coupling, plan, motionPeriod_});
}

void DeviceIntegrator::keep(gpu::Stream& stream) {
    if (keptPositions_.size() == 0) {
        keptPositions_ = {stream.device(), placeCount()};
        keptVelocities_ = {stream.device(), placeCount()};
    }
    gpu::launch(stream, gpu::items(placeCount()),
                KeepPositions{groups_.atoms, groups_.places, keptPositions_.span(), false});
    gpu::copy(stream, velocities_.span(), keptVelocities_.span());
}

void DeviceIntegrator::returnToKept(gpu::Stream& stream, bool velocitiesToo) {
    gpu::launch(stream, gpu::items(placeCount()),
                KeepPositions{groups_.atoms, groups_.places, keptPositions_.span(), true});
    if (velocitiesToo) gpu::copy(stream, keptVelocities_.span(), velocities_.span());
}

void DeviceIntegrator::gatherVelocities(gpu::Stream& stream, gpu::DeviceSpan<Float3> to) const {
    gpu::launch(stream, gpu::items(placeCount()), GatherVelocities{groups_.places, to});
}

BiasVelocities DeviceIntegrator::velocitiesForBias(gpu::Stream& stream, double perDisplacement) {
    if (placeOfAtom_.size() == 0) {
        std::vector<int> places(system_.topology.atomCount());
        for (int place = 0; place < std::ssize(atomOfPlace_); ++place) {
            if (atomOfPlace_[place] >= 0) places[atomOfPlace_[place]] = place;
        }
        placeOfAtom_ = gpu::toDevice(stream, places);
    }
    if (perDisplacement == 0) return {};
    return {velocities_.span(), placeOfAtom_.span(), static_cast<float>(perDisplacement)};
}

std::string DeviceIntegrator::describe() const {
    const GroupRanges& ranges = groups_.ranges;
    std::string text =
        fmt::format("Update: {} rigid triangles and {} stars of constraints, solved to rounding, and {} free atoms",
                    ranges.triangles.count, ranges.stars.count, ranges.singles.count);
    const NetworkView& networks = networks_.view();
    if (networks.edges.empty()) return text;
    const ConstraintSettings& settings = system_.settings.constraints;
    return text + fmt::format("; {} atoms in larger sets of constraints, by ", ranges.networks.count) +
           (networks.shakeTolerance > 0 ? fmt::format("SHAKE, to a tolerance of {:g}", networks.shakeTolerance)
                                        : fmt::format("LINCS, with lincs-order {} and lincs-iter {}",
                                                      settings.lincsOrder, settings.lincsIterations));
}

}  // namespace wavemd::md
