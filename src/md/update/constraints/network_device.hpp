#pragma once

#include "gpu/kernel.hpp"
#include "md/update/constraints/network.hpp"

namespace wavemd::md {

/// Solves the constraints of one batch. A `Team` has each(first, end, work), which shares out a range and returns once
/// all of it is done, and any(flag), which combines the flags of its members.
///
/// The caller sets `directions`, `moved` with a multiplier of 0, and `shifts` to 0. An edge with the multiplier lambda
/// and the direction u shifts its nodes by +- lambda u / m.
template <class Team>
struct NetworkSolver {
    const Team& team;
    const NetworkView& net;
    NetworkBatch batch;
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
        return xyz(net.moved[e]) + (xyz(net.shifts[edge.to]) - xyz(net.shifts[edge.from]));
    }

    /// (s^2 - L^2) / (2 L^2), the relative error of the length.
    WAVEMD_DEVICE float strainOf(int e) const {
        const float square = net.edges[e].length * net.edges[e].length;
        return gpu::fastDivide(norm2(vectorOf(e)) - square, 2 * square);
    }

private:
    static WAVEMD_DEVICE Float3 xyz(Float4 whole) { return whole.xyz(); }

    /// Hess, Bekker, Berendsen and Fraaije, J. Comput. Chem. 18, 1463 (1997). The first pass sets each edge's length
    /// along its old direction, and the later ones correct for its rotation.
    WAVEMD_DEVICE void lincs() const {
        for (int pass = 0; pass <= (ofRates ? 0 : batch.corrections); ++pass) {
            team.each(batch.firstEdge, batch.endEdge, [&](int e) {
                if (pass == 0) fillMatrixRow(e);
                const float term = net.edges[e].scale * excessOf(e, pass);
                net.series[2 * e] = term;
                net.moved[e].w += net.edges[e].scale * term;
            });
            for (int power = 0; power < net.order + batch.triangleOrder; ++power) {
                team.each(batch.firstEdge, batch.endEdge, [&](int e) { addSeriesTerm(e, power); });
            }
            team.each(batch.firstNode, batch.endNode, [&](int node) { gatherShift(node); });
        }
    }

    WAVEMD_DEVICE float excessOf(int e, int pass) const {
        const float length = ofRates ? 0 : net.edges[e].length;
        if (pass == 0) return dot(xyz(net.directions[e]), xyz(net.moved[e])) - length;
        return length - std::sqrt(std::max(2 * length * length - norm2(vectorOf(e)), 0.0F));
    }

    WAVEMD_DEVICE void fillMatrixRow(int e) const {
        const Float3 direction = xyz(net.directions[e]);
        const int end = net.neighbourStarts[e + 1];
        for (int n = net.neighbourStarts[e]; n < end; ++n) {
            const EdgeNeighbour other = net.neighbours[n];
            net.matrix[n] = other.weight * dot(direction, xyz(net.directions[other.edge]));
        }
    }

    WAVEMD_DEVICE void addSeriesTerm(int e, int power) const {
        const int last = power % 2;
        float term = 0;
        const int end = power < net.order ? net.neighbourStarts[e + 1] : net.triangleEnds[e];
        for (int n = net.neighbourStarts[e]; n < end; ++n) {
            term += net.matrix[n] * net.series[2 * net.neighbours[n].edge + last];
        }
        net.series[2 * e + 1 - last] = term;
        net.moved[e].w += net.edges[e].scale * term;
    }

    WAVEMD_DEVICE void gatherShift(int node) const {
        Float3 sum;
        const int end = net.incidenceStarts[node + 1];
        for (int n = net.incidenceStarts[node]; n < end; ++n) {
            const int incidence = net.incidences[n];
            const float lambda = net.moved[incidence / 2].w;
            sum += xyz(net.directions[incidence / 2]) * (incidence % 2 == 0 ? lambda : -lambda);
        }
        const float inverseMass = net.shifts[node].w;
        net.shifts[node] = withW(sum * inverseMass, inverseMass);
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
        const Float3 direction = xyz(net.directions[e]);
        const float excess = ofRates ? dot(direction, vectorOf(e)) : strainOf(e) * edge.length;
        const float size = ofRates ? norm(xyz(net.moved[e])) + norm(xyz(net.shifts[edge.from])) : edge.length;
        if (!(std::abs(excess) > net.shakeTolerance * size)) return false;
        const float lambda = excess * edge.scale * edge.scale;
        net.moved[e].w += lambda;
        const auto push = [&](Float4& shift, float by) {
            shift = withW(shift.xyz() + direction * (by * shift.w), shift.w);
        };
        push(net.shifts[edge.from], lambda);
        push(net.shifts[edge.to], -lambda);
        return true;
    }
};

}  // namespace wavemd::md
