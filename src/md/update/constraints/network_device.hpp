#pragma once

#include "gpu/kernel.hpp"
#include "md/update/constraints/network.hpp"

namespace wavemd::md {

/// The work space of one batch.
template <gpu::Space space>
struct NetworkWork {
    /// The elements of an array from the index `first` on.
    template <class T>
    struct Window {
        gpu::Span<T, space> values;
        int first;

        WAVEMD_DEVICE T& operator[](int index) const { return values[index - first]; }
    };

    Window<Float4> shifts;      // for each node: what the constraints add to its move, and 1 / m
    Window<Float4> directions;  // for each edge: its unit vector and length before the move
    Window<Float4> moved;       // its vector after the move, and the sum of its multipliers
    Window<float> series;       // two terms for each edge
    Window<float> matrix;       // for each neighbour

    static WAVEMD_DEVICE NetworkWork in(const gpu::Span<Float4, space>& all, const NetworkBatch& batch) {
        const int nodes = batch.endNode - batch.firstNode;
        const int edges = batch.endEdge - batch.firstEdge;
        const int vectors = nodes + 2 * edges;
        const int terms = 2 * edges;
        const auto numbers = all.subspan(vectors, batch.workSize() - vectors).template viewAs<float>();
        return {{all.subspan(0, nodes), batch.firstNode},
                {all.subspan(nodes, edges), batch.firstEdge},
                {all.subspan(nodes + edges, edges), batch.firstEdge},
                {numbers.subspan(0, terms), 2 * batch.firstEdge},
                {numbers.subspan(terms, batch.endNeighbour - batch.firstNeighbour), batch.firstNeighbour}};
    }
};

/// The batch's part of the work space in device memory.
WAVEMD_DEVICE gpu::DeviceSpan<Float4> workSpaceOf(const NetworkView& net, int batch) {
    return net.work.subspan(net.batches[batch].firstWork, net.batches[batch].workSize());
}

/// Calls use(n, load(n)) for first <= n < end, with the loads of several in flight.
template <int batch, class Load, class Use>
WAVEMD_DEVICE void forEachLoaded(int first, int end, const Load& load, const Use& use) {
    WAVEMD_NO_UNROLL
    for (; first < end; first += batch) {
        std::array<decltype(load(0)), batch> loaded;
        WAVEMD_UNROLL
        for (int k = 0; k < batch; ++k) loaded[k] = load(std::min(first + k, end - 1));
        WAVEMD_UNROLL
        for (int k = 0; k < batch; ++k) loaded[k] = gpu::loadHere(loaded[k]);
        WAVEMD_UNROLL
        for (int k = 0; k < batch; ++k) {
            if (first + k < end) use(first + k, loaded[k]);
        }
    }
}

/// Solves the constraints of one batch. A `Team` has each(first, end, task), which shares out a range and returns once
/// all of it is done, and any(flag), which combines the flags of its members.
///
/// The caller sets `directions`, `moved` with a multiplier of 0, and `shifts` to 0. An edge with the multiplier lambda
/// and the direction u shifts its nodes by +- lambda u / m.
template <class Team, gpu::Space space>
struct NetworkSolver {
    const Team& team;
    const NetworkView& net;
    NetworkBatch batch;
    NetworkWork<space> work;
    bool ofRates;  // `moved` holds differences of velocities, which must come out perpendicular to the edges

    WAVEMD_DEVICE void solve() const {
        if (net.shakeTolerance > 0) {
            shake();
        } else {
            lincs();
        }
    }

    /// The edge with the shifts so far.
    WAVEMD_DEVICE Float3 vectorOf(int e) const {
        const Edge edge = net.edges[e];
        return xyz(work.moved[e]) + (xyz(work.shifts[edge.to]) - xyz(work.shifts[edge.from]));
    }

    /// (s^2 - L^2) / (2 L^2), the relative error of the length.
    WAVEMD_DEVICE float strainOf(int e) const {
        const float square = net.edges[e].length * net.edges[e].length;
        return gpu::fastDivide(norm2(vectorOf(e)) - square, 2 * square);
    }

private:
    static constexpr int usualEdgesOfANode = 4, usualNeighbours = 2 * (usualEdgesOfANode - 1);

    static WAVEMD_DEVICE Float3 xyz(Float4 whole) { return whole.xyz(); }

    /// Hess, Bekker, Berendsen and Fraaije, J. Comput. Chem. 18, 1463 (1997). The first pass sets each edge's length
    /// along its old direction, and the later ones correct for its rotation.
    WAVEMD_DEVICE void lincs() const {
        for (int pass = 0; pass <= (ofRates ? 0 : batch.corrections); ++pass) {
            team.each(batch.firstEdge, batch.endEdge, [&](int e) {
                if (pass == 0) fillMatrixRow(e);
                const float term = net.edges[e].scale * excessOf(e, pass);
                work.series[2 * e] = term;
                work.moved[e].w += net.edges[e].scale * term;
            });
            for (int power = 0; power < net.order + batch.triangleOrder; ++power) {
                team.each(batch.firstEdge, batch.endEdge, [&](int e) { addSeriesTerm(e, power); });
            }
            team.each(batch.firstNode, batch.endNode, [&](int node) { gatherShift(node); });
        }
    }

    WAVEMD_DEVICE float excessOf(int e, int pass) const {
        const float length = ofRates ? 0 : net.edges[e].length;
        if (pass == 0) return dot(xyz(work.directions[e]), xyz(work.moved[e])) - length;
        return length - std::sqrt(std::max(2 * length * length - norm2(vectorOf(e)), 0.0F));
    }

    WAVEMD_DEVICE void fillMatrixRow(int e) const {
        const Float3 direction = xyz(work.directions[e]);
        const auto element = [&](int n) {
            const EdgeNeighbour other = net.neighbours[n];
            return other.weight * dot(direction, xyz(work.directions[other.edge]));
        };
        forEachLoaded<usualNeighbours>(net.neighbourStarts[e], net.neighbourStarts[e + 1], element,
                                       [&](int n, float value) { work.matrix[n] = value; });
    }

    WAVEMD_DEVICE void addSeriesTerm(int e, int power) const {
        const int last = power % 2;
        const float scale = net.edges[e].scale;
        const float multiplier = work.moved[e].w;
        float term = 0;
        forEachLoaded<usualNeighbours>(
            net.neighbourStarts[e], power < net.order ? net.neighbourStarts[e + 1] : net.triangleEnds[e],
            [&](int n) { return work.matrix[n] * work.series[2 * net.neighbours[n].edge + last]; },
            [&](int /*n*/, float part) { term += part; });
        work.series[2 * e + 1 - last] = term;
        work.moved[e].w = multiplier + scale * term;
    }

    WAVEMD_DEVICE void gatherShift(int node) const {
        const auto pullOf = [&](int n) {
            const int incidence = net.incidences[n];
            const float lambda = work.moved[incidence / 2].w;
            return xyz(work.directions[incidence / 2]) * (incidence % 2 == 0 ? lambda : -lambda);
        };
        Float3 sum;
        forEachLoaded<usualEdgesOfANode>(net.incidenceStarts[node], net.incidenceStarts[node + 1], pullOf,
                                         [&](int /*n*/, const Float3& pull) { sum += pull; });
        const float inverseMass = work.shifts[node].w;
        work.shifts[node] = withW(sum * inverseMass, inverseMass);
    }

    /// Ryckaert, Ciccotti and Berendsen, J. Comput. Phys. 23, 327 (1977), with the edges of one colour at a time.
    WAVEMD_DEVICE void shake() const {
        constexpr int mostSweeps = 1000;
        for (int sweep = 0; sweep < mostSweeps; ++sweep) {
            bool unmet = false;
            for (int colour = batch.firstColour; colour < batch.endColour; ++colour) {
                team.each(net.colourStarts[colour], net.colourStarts[colour + 1], [&](int e) { unmet |= relax(e); });
            }
            if (!team.any(unmet)) return;
        }
    }

    /// Corrects one edge on its own, and returns whether it had to.
    WAVEMD_DEVICE bool relax(int e) const {
        const Edge edge = net.edges[e];
        const Float3 direction = xyz(work.directions[e]);
        const float excess = ofRates ? dot(direction, vectorOf(e)) : strainOf(e) * edge.length;
        const float size = ofRates ? norm(xyz(work.moved[e])) + norm(xyz(work.shifts[edge.from])) : edge.length;
        if (!(std::abs(excess) > net.shakeTolerance * size)) return false;
        const float lambda = excess * edge.scale * edge.scale;
        work.moved[e].w += lambda;
        const auto push = [&](Float4& shift, float by) {
            shift = withW(shift.xyz() + direction * (by * shift.w), shift.w);
        };
        push(work.shifts[edge.from], lambda);
        push(work.shifts[edge.to], -lambda);
        return true;
    }
};

}  // namespace wavemd::md
