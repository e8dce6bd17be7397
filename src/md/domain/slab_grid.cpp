#include "md/domain/slab_grid.hpp"

#include <algorithm>
#include <cmath>

#include "gpu/wave_sizes.hpp"

namespace wavemd::md {
namespace {

int modulo(int index, int size) { return (index % size + size) % size; }

void extend(std::vector<comm::Stretch>& stretches, const comm::Stretch& more, bool joins) {
    if (joins) {
        stretches.back().count += more.count;
    } else {
        stretches.push_back(more);
    }
}

}  // namespace

SlabGrid::SlabGrid(gpu::Stream& stream, comm::Transfer& transfer, const Settings& settings, int slabs)
    : transfer_(transfer),
      settings_(settings),
      size_(settings.pme.grid),
      slabs_(slabs),
      part_(partOf(transfer.ranks().index())),
      convolution_(stream, size_, {}, part_),
      density_(stream.device(), std::size_t{1} * part_.shareOf(size_.x) * size_.y * size_.z),
      potential_(stream.device(), density_.size()),
      cell_(stream.device(), 1) {
    for (int rank = 0; rank < transfer.ranks().count(); ++rank)
        rankOfPlane_.insert(rankOfPlane_.end(), partOf(rank).shareOf(size_.x), rank);
    planLines(stream);
}

/// One buffer has the lines of this rank, and then the messages with those of the others.
void SlabGrid::planLines(gpu::Stream& stream) {
    const std::size_t planes = part_.shareOf(size_.x);
    const std::size_t ownLines = convolution_.linesOf(part_).size();
    std::vector<Int2> routes(convolution_.planeSize());
    std::size_t inLines = 0;
    std::size_t inMessages = ownLines * size_.x;
    for (int rank = 0; rank < transfer_.ranks().count(); ++rank) {
        const bool isOwn = rank == transfer_.ranks().index();
        const std::vector<int> lines = convolution_.linesOf(partOf(rank));
        const comm::Stretch ofLines{rank, inLines, partOf(rank).shareOf(size_.x) * ownLines};
        for (std::size_t k = 0; k < lines.size(); ++k)
            routes[lines[k]] = {static_cast<int>((isOwn ? inLines : inMessages) + k), static_cast<int>(lines.size())};
        inLines += ofLines.count;
        if (isOwn) continue;
        ofLines_.push_back(ofLines);
        ofSpectrum_.push_back({rank, inMessages, planes * lines.size()});
        inMessages += ofSpectrum_.back().count;
    }
    lineRoutes_ = gpu::toDevice(stream, routes);
    spectrum_ = {stream.device(), inMessages};
    convolution_.route({lineRoutes_.span(), spectrum_.span()});
}

SlabGrid::Piece SlabGrid::pieceFor(const Block& block, const ColumnGrid& columns, const Tensor& box,
                                   double margin) const {
    const Tensor pointsPerLength = transposed(inverse(box) * diagonalMatrix(size_.as<double>()));
    const Double3 width{box.x.x / columns.counts.x, box.y.y / columns.counts.y, box.z.z / columns.counts.z};
    const Double3 centre = scaled((block.low + block.high).as<double>(), width) / 2;
    const Double3 half = scaled((block.high - block.low).as<double>(), width) / 2;
    Piece piece;
    for (int axis = 0; axis < 3; ++axis) {
        const Double3& rate = pointsPerLength[axis];
        const double reach =
            std::abs(rate.x) * half.x + std::abs(rate.y) * half.y + std::abs(rate.z) * half.z + norm(rate) * margin;
        constexpr int granule = 4;  // so that it seldom changes
        piece.first[axis] = static_cast<int>(std::floor(dot(rate, centre) - reach));
        const int needed = static_cast<int>(2 * reach) + settings_.pme.order + 1;
        piece.size[axis] = axis < settings_.periodicAxes
                               ? std::min(size_[axis], (needed + granule - 1) / granule * granule)
                               : size_[axis];
    }
    return piece;
}

/// A message is a run of planes that are neighbours in the piece, and belong to one slab.
void SlabGrid::addRoutes(int region, const Piece& piece, std::vector<PiecePlane>& planes) {
    const int own = transfer_.ranks().index();
    const std::size_t points = std::size_t{1} * piece.size.y * piece.size.z;
    for (int k = 0, lastRank = -1; k < piece.size.x; ++k) {
        const int inGrid = modulo(piece.first.x + modulo(k - piece.first.x, piece.size.x), size_.x);
        const int rank = rankOfPlane_[inGrid];
        // A check on one rank takes both ways.
        const bool travels = rank != region || (transfer_.ranks().count() == 1 && 2 * k < piece.size.x);
        const bool joins = std::exchange(lastRank, travels ? rank : -1) == rank;
        const auto addPlane = [&](std::size_t start, int inSlab, bool isOwn) {
            planes.push_back({static_cast<int>(start),
                              inSlab,
                              {piece.size.y, piece.size.z},
                              {modulo(piece.first.y, piece.size.y), modulo(piece.first.z, piece.size.z)},
                              {modulo(piece.first.y, size_.y), modulo(piece.first.z, size_.z)},
                              isOwn ? 1 : 0});
        };
        if (region == own) addPlane(k * points, travels ? -1 : inGrid - part_.firstOf(size_.x), true);
        if (travels && region == own) extend(ofPiece_, {rank, k * points, points}, joins);
        if (travels && rank == own) {
            addPlane(comm::endOf(ofPlanes_), inGrid - part_.firstOf(size_.x), false);
            extend(ofPlanes_, {region, comm::endOf(ofPlanes_), points}, joins);
        }
    }
}

void SlabGrid::cover(gpu::Stream& stream, std::span<const Block> blocks, const ColumnGrid& columns, const Tensor& box,
                     double margin) {
    ofPiece_ = ofPlanes_ = {};
    pieceSize_ = Int3{1, 1, 1} * settings_.pme.order;  // of a rank without a region
    std::vector<PiecePlane> planes;
    int mostRows = 1;
    for (int region = 0; region < std::ssize(blocks); ++region) {
        const Piece piece = pieceFor(blocks[region], columns, box, margin);
        if (region == transfer_.ranks().index()) pieceSize_ = piece.size;
        mostRows = std::max(mostRows, piece.size.y);
        addRoutes(region, piece, planes);
    }
    planesInSlab_ =
        planes.size() - std::ranges::stable_partition(planes, [](const auto& each) { return each.plane >= 0; }).size();
    planeMove_ = {.planes = gpu::putInto(stream, planes_, planes),
                  .message = gpu::roomFor(stream.device(), planeMessages_, comm::endOf(ofPlanes_)),
                  .gridSize = {size_.y, size_.z},
                  .mostRows = mostRows};
}

void SlabGrid::followBox(gpu::Stream& stream, gpu::DeviceSpan<const Cell> whole) {
    const Double3 ratio{1. * size_.x / pieceSize_.x, 1. * size_.y / pieceSize_.y, 1. * size_.z / pieceSize_.z};
    gpu::launch(stream, gpu::items(1), ScaleCell{whole, cell_.span(), ratio.as<float>()});
}

void SlabGrid::convolve(gpu::Stream& stream, gpu::DeviceSpan<int> density, float scale,
                        gpu::DeviceSpan<float> potential, const SolveGeneral& solve) {
    const auto movePlanes = [&](gpu::DeviceSpan<int> piece, gpu::DeviceSpan<int> slab, bool adds) {
        MovePlanes move = planeMove_;
        if (!adds) move.planes = move.planes.subspan(0, planesInSlab_);
        move.ownPiece = piece;
        move.slab = slab;
        move.adds = adds;
        gpu::launch(stream, gpu::items(move.planes.size() * move.mostRows * MovePlanes::itemsPerRow), move);
    };
    transfer_.runAside(stream, density, ofPiece_, planeMove_.message, ofPlanes_);
    movePlanes(density, density_.span(), true);

    const gpu::DeviceSpan<Float2> spectrum = spectrum_.span();
    convolution_.forward(stream, density_.span(), scale, potential_.span());
    transfer_.runAside(stream, spectrum, ofSpectrum_, spectrum, ofLines_);
    if (solve.withTotals || solve.dispersion) {
        convolution_.convolveLines(stream, spectrum, solve);
    } else {
        convolution_.convolveLines(stream, spectrum, SolvePlain{solve});
    }
    transfer_.runAside(stream, spectrum, ofLines_, spectrum, ofSpectrum_);
    convolution_.backward(stream, potential_.span());

    movePlanes(potential.viewAs<int>(), potential_.span().viewAs<int>(), false);
    transfer_.runAside(stream, planeMove_.message, ofPlanes_, potential.viewAs<int>(), ofPiece_);
}

}  // namespace wavemd::md
