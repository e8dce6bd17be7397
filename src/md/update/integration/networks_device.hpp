#pragma once

#include "md/update/constraints/network_device.hpp"
#include "md/update/integration/move_device.hpp"

namespace wavemd::md {

/// The constraints' virial, and then their dH/dlambda, as in MeasureIndex.
inline constexpr int networkSumCount = 10;
using NetworkSums = std::array<float, networkSumCount>;

/// A Move of one batch of constraint networks, by a team as NetworkSolver describes it.
template <class Team, gpu::Space space>
class NetworkMover {
public:
    WAVEMD_DEVICE NetworkMover(const Team& team, const NetworkMove& a, int batch, const gpu::Span<Float4, space>& work)
        : team_(team),
          a_(a),
          net_(a.networks),
          solver_{team, a.networks, a.networks.batches[batch], NetworkWork<space>::in(work, a.networks.batches[batch]),
                  a.move.projects} {}

    /// Returns this member's part of the sums.
    WAVEMD_DEVICE NetworkSums run() const {
        const NetworkBatch& batch = solver_.batch;
        const int passes = a_.move.stochastic ? 2 : 1;
        NetworkSums sums{};
        WAVEMD_NO_UNROLL
        for (int pass = 0; pass < passes; ++pass) {
            team_.each(batch.firstNode, batch.endNode, [&](int node) { pass == 0 ? kick(node) : addFriction(node); });
            team_.each(batch.firstEdge, batch.endEdge, [&](int e) { measure(e); });
            solver_.solve();
            team_.each(batch.firstEdge, batch.endEdge, [&](int e) {
                if (!owns(net_.edges[e].from)) return;
                if (!a_.move.projects) check(e);
                if (pass == 0 && a_.move.virialFactor != 0) addSums(e, sums);
            });
            team_.each(batch.firstNode, batch.endNode, [&](int node) { applyShift(node, pass, pass == passes - 1); });
        }
        return sums;
    }

private:
    WAVEMD_DEVICE bool owns(int node) const { return net_.nodeOfMember[net_.memberOfNode[node]] == node; }
    WAVEMD_DEVICE int placeOf(int node) const { return a_.firstPlace + net_.memberOfNode[node]; }
    WAVEMD_DEVICE int slotOf(int node) const { return a_.places.slots[placeOf(node)]; }
    WAVEMD_DEVICE int atomOf(int node) const { return a_.places.atoms[placeOf(node)]; }
    WAVEMD_DEVICE Float3 moveOf(int node) const {
        const Float4 move = a_.nodeMoves[node];
        return move.xyz();
    }

    WAVEMD_DEVICE void begin(int node, const Float3& velocity, const Float3& move, float inverseMass) const {
        a_.nodeVelocities[node] = withW(velocity, inverseMass);
        a_.nodeMoves[node] = withW(move, 0);
        solver_.work.shifts[node] = {0, 0, 0, inverseMass};
    }

    WAVEMD_DEVICE void kick(int node) const {
        const Float4 old = a_.places.velocities[placeOf(node)];
        Float3 velocity = kickedVelocity(a_, a_.places.traits[placeOf(node)], old, forceFor(a_, slotOf(node)));
        if (!a_.move.projects && !isSoundMove(a_, velocity * a_.move.drift)) {
            raiseFault(a_.atoms, FaultKind::notFinite, {atomOf(node)});
            velocity = {};
        }
        begin(node, velocity, a_.move.projects ? velocity : velocity * a_.move.drift, old.w);
    }

    WAVEMD_DEVICE void addFriction(int node) const {
        const int place = placeOf(node);
        const Float4 old = a_.nodeVelocities[node];
        const Float3 change = frictionKickAt(a_, place, a_.places.traits[place], old.xyz(), old.w, a_.atoms.step[0]);
        begin(node, old.xyz() + change, moveOf(node) + change * (a_.move.drift / 2), old.w);
    }

    WAVEMD_DEVICE void measure(int e) const {
        const Edge edge = net_.edges[e];
        const Float3 r = a_.atoms.cell[0].box.nearestImage(positionAt(a_.atoms, slotOf(edge.to)) -
                                                           positionAt(a_.atoms, slotOf(edge.from)));
        const float length = norm(r);
        const Float3 change = moveOf(edge.to) - moveOf(edge.from);
        solver_.work.directions[e] = withW(r / length, length);
        solver_.work.moved[e] = withW(a_.move.projects ? change : r + change, 0);
    }

    /// LINCS leaves errors of 1e-5 in a sound run, and of a few percent when it repairs a poor starting structure.
    WAVEMD_DEVICE void check(int e) const {
        constexpr float broken = 0.25F;
        if (std::abs(solver_.strainOf(e)) < broken) return;
        raiseFault(a_.atoms, FaultKind::constraint, {atomOf(net_.edges[e].from), atomOf(net_.edges[e].to)});
    }

    WAVEMD_DEVICE void addSums(int e, NetworkSums& sums) const {
        const Float4 direction = solver_.work.directions[e];
        const float halfTension = solver_.work.moved[e].w * a_.move.virialFactor;
        // GROMACS's LINCS takes the nominal length. That shows at a start which does not meet the constraints.
        const float nominal = gpu::loadHere(net_.edges[e].length);
        const float lever = net_.shakeTolerance > 0 ? direction.w : nominal;
        gpu::addElements(sums, outer(direction.xyz(), direction.xyz() * (lever * halfTension)));
        sums[MeasureIndex::constraintSlope] -= 2 * halfTension * net_.lengths[e].y;
    }

    /// A move keeps its parts along frozen axes until the last pass, or the next would meet the same constraints again.
    WAVEMD_DEVICE void applyShift(int node, int pass, bool isLast) const {
        const Float4 whole = solver_.work.shifts[node];
        const AtomTraits traits = a_.places.traits[placeOf(node)];
        const Float3 shift = traits.withoutFrozen(whole.xyz());
        const float perShift = a_.move.projects ? 1 : a_.move.perDrift * static_cast<float>(1 + pass);
        const Float4 old = a_.nodeVelocities[node];
        const Float3 move = a_.move.projects ? Float3{} : moveOf(node) + whole.xyz();
        const bool sound = isSoundMove(a_, move);
        if (!sound) raiseFault(a_.atoms, FaultKind::notFinite, {atomOf(node)});
        a_.nodeVelocities[node] = withW(sound ? old.xyz() + shift * perShift : Float3{}, whole.w);
        a_.nodeMoves[node] = withW(sound ? (isLast ? traits.withoutFrozen(move) : move) : Float3{}, 0);
    }

    const Team& team_;
    const NetworkMove& a_;
    const NetworkView& net_;
    NetworkSolver<Team, space> solver_;
};

}  // namespace wavemd::md
