#include "md/forces/pme/mesh.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/error.hpp"
#include "md/forces/pme/influence.hpp"
#include "md/forces/pme/splines.hpp"
#include "md/model/natural_units.hpp"
#include "md/model/pair_formulas.hpp"
#include "md/model/system.hpp"

namespace wavemd::md {
namespace {

std::size_t checkedGridPoints(const PmeSettings& pme) {
    const Int3 size = pme.grid;
    if (pme.order < Bricks::lowestOrder || pme.order > highestPmeOrder) {
        throw Error(fmt::format("pme-order is {}, but must be from 3 to {}.", pme.order, highestPmeOrder));
    }
    const double points = 1. * size.x * size.y * size.z;
    constexpr int mostPoints = std::numeric_limits<int>::max() / 2;
    if (std::min({size.x, size.y, size.z}) < pme.order || points > mostPoints) {
        throw Error(fmt::format(
            "The PME grid is {} x {} x {}. It needs pme-order = {} points along each axis, and may have {} in all.",
            size.x, size.y, size.z, pme.order, mostPoints));
    }
    return static_cast<std::size_t>(points);
}

/// The finest units in which no grid point can overflow. One atom then adds less than 2^22, as roundedProduct() needs.
float fixedPointScale(const MeshSource& source, double cellVolume, double atomDiameter) {
    const std::vector<float>& weights = source.weights;
    float largest = source.largestExtra;
    for (const float weight : weights) largest = std::max(largest, std::abs(weight));
    if (largest == 0) return 1;
    const double mostAtomsPerVolume = 64 / std::pow(atomDiameter, 3);  // in water, ten times the density of diamond
    const double mostAtoms = std::min(mostAtomsPerVolume * cellVolume, static_cast<double>(weights.size()));
    return static_cast<float>(0x1p31 / (largest * std::max(256., mostAtoms)));
}

std::vector<float> inverseModuliOf(const PmeSettings& pme) {
    std::vector<float> inverses;
    for (int axis = 0; axis < 3; ++axis) {
        for (const double modulus : splineModuli(pme.grid[axis], pme.order))
            inverses.push_back(static_cast<float>(1 / modulus));
    }
    return inverses;
}

std::vector<Int3> tileOriginsOf(const Bricks& bricks) {
    std::vector<Int3> origins(bricks.count());
    for (int brick = 0; brick < bricks.count(); ++brick) origins[brick] = bricks.tileOrigin(brick);
    return origins;
}

template <template <int> class Arguments, int order = Bricks::lowestOrder>
void launchOnBricks(gpu::Stream& stream, const MeshView& mesh, const Bricks& bricks) {
    if (mesh.order == order) return gpu::launch(stream, gpu::blocks(bricks.count()), Arguments<order>{mesh, bricks});
    if constexpr (order < Bricks::highestOrder) launchOnBricks<Arguments, order + 1>(stream, mesh, bricks);
}

template <class Arguments>
void launchOnWholeGrid(gpu::Stream& stream, const OnWholeGrid& grid) {
    gpu::launch(stream, gpu::items(grid.mesh.atoms.xq.size() * grid.itemsPerSlot), Arguments{grid});
}

}  // namespace

Mesh::Mesh(gpu::Stream& stream, const System& system, const AtomsView& atoms, const MeshSource& source,
           SharedGrid* shared, gpu::DeviceSpan<int> residents)
    : shared_(shared),
      scan_(stream.device(), 0),
      brickSlots_(stream.device(), std::min(atoms.slotOfAtom.size(), atoms.xq.size())),
      placeOfSlot_(stream.device(), atoms.xq.size()) {
    const std::size_t points = checkedGridPoints(system.settings.pme);
    inverseModuli_ = gpu::toDevice(stream, inverseModuliOf(system.settings.pme));
    const Settings& settings = system.settings;
    const bool dispersion = source.kind == MeshKind::dispersion;
    if (dispersion || shared != nullptr) weights_ = gpu::toDevice(stream, source.weights);
    const double heightFactor = meshHeightFactor(settings);
    const double cellVolume = determinant(system.start.box) * heightFactor / static_cast<double>(points);
    view_ = {.atoms = atoms,
             .size = settings.pme.grid,
             .order = settings.pme.order,
             .inverseHeightFactor = static_cast<float>(1 / heightFactor),
             .weightOfAtom = weights_.span(),
             .toFixed = fixedPointScale(source, cellVolume, naturalUnits(system).length)};
    const auto constants = makePairConstants<float>(settings);
    solve_ = {.cell = atoms.cell,
              .totals = atoms.totals,
              .inverseModuli = inverseModuli_.span(),
              .size = view_.size,
              .inverseHeightFactor = view_.inverseHeightFactor,
              .beta = dispersion ? constants.ljBeta : constants.ewaldBeta,
              .scale = static_cast<float>(source.coupling),
              .dispersion = dispersion};
    const std::size_t mostBricks = Bricks{Bricks::countsFor(view_.size)}.count();
    scan_ = {stream.device(), mostBricks};
    tileOrigins_ = {stream.device(), mostBricks};
    atomsInBrick_ = {stream.device(), mostBricks};
    brickStarts_ = {stream.device(), mostBricks + 1};
    if (shared != nullptr) {
        view_.atoms.atomOfSlot = residents;
        view_.atoms.cell = shared->pieceCell();
    } else {
        convolution_.emplace(stream, view_.size);
        density_ = {stream.device(), points};
        potential_ = {stream.device(), points};
        cover(stream, view_.size);
    }
}

/// A region's piece changes often, and new memory costs a wait for the device and a new registration with the MPI.
void Mesh::cover(gpu::Stream& stream, const Int3& size) {
    view_.size = size;
    view_.density = gpu::roomFor(stream.device(), density_, std::size_t{1} * size.x * size.y * size.z);
    view_.potential = gpu::roomFor(stream.device(), potential_, view_.density.size());
    bricks_ = {Bricks::countsFor(size)};
    bricks_.tileOrigins = gpu::putInto(stream, tileOrigins_, tileOriginsOf(bricks_));
    bricks_.starts = brickStarts_.span().subspan(0, bricks_.count() + 1);
    bricks_.slots = brickSlots_.span();
}

void Mesh::coverRegion(gpu::Stream& stream) {
    if (shared_ != nullptr && (density_.size() == 0 || shared_->pieceSize() != view_.size))
        cover(stream, shared_->pieceSize());
}

OnWholeGrid Mesh::wholeGrid(const gpu::Device& device) const {
    return {view_, device.properties().kind == gpu::DeviceKind::cpu ? 1 : view_.order};
}

/// Bricks hold no atom of a region's halo, so the charges beside the positions will do.
MeshView Mesh::viewForBricks() const {
    MeshView view = view_;
    if (!solve_.dispersion) view.weightOfAtom = {};
    return view;
}

void Mesh::onNewSlots(gpu::Stream& stream) {
    coverRegion(stream);
    if (!usesBricks()) return;
    const gpu::Grid eachSlot = gpu::items(placeOfSlot_.size());
    const gpu::DeviceSpan<int> counts = atomsInBrick_.span().subspan(0, bricks_.count());
    const gpu::DeviceSpan<int> starts = brickStarts_.span().subspan(0, counts.size() + 1);
    gpu::clear(stream, counts);
    gpu::launch(stream, eachSlot, CountBrickAtoms{view_, bricks_, counts, placeOfSlot_.span()});
    scan_.run(stream, counts, starts);
    gpu::launch(stream, eachSlot, ListBrickAtoms{placeOfSlot_.span(), starts, brickSlots_.span()});
}

void Mesh::spread(gpu::Stream& stream) {
    if (usesBricks()) {
        launchOnBricks<SpreadBricks>(stream, viewForBricks(), bricks_);
    } else {
        launchOnWholeGrid<SpreadAtoms>(stream, wholeGrid(stream.device()));
    }
}

void Mesh::convolve(gpu::Stream& stream, bool totals) {
    const float fromFixed = 1 / view_.toFixed;
    const gpu::DeviceSpan<float> potential = potential_.span().subspan(0, view_.potential.size());
    if (!convolution_) {
        shared_->convolve(stream, view_.density, fromFixed, potential, {solve_, totals});
    } else if (totals || solve_.dispersion) {
        convolution_->run(stream, view_.density, fromFixed, potential, SolveGeneral{solve_, totals});
    } else {
        convolution_->run(stream, view_.density, fromFixed, potential, SolvePlain{solve_});
    }
}

void Mesh::gather(gpu::Stream& stream) {
    if (usesBricks()) {
        launchOnBricks<GatherBricks>(stream, viewForBricks(), bricks_);
    } else {
        launchOnWholeGrid<GatherAtoms>(stream, wholeGrid(stream.device()));
    }
}

}  // namespace wavemd::md
