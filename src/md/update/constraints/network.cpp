#include "md/update/constraints/network.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "md/model/atom_traits.hpp"

namespace wavemd::md {
namespace {

/// Which constraints of one network meet at which atoms.
class NetworkGraph {
public:
    explicit NetworkGraph(std::span<const DistanceConstraint> network) : network_(network) {
        for (int c = 0; c < std::ssize(network); ++c) {
            constraintsAt_[network[c].from].push_back(c);
            constraintsAt_[network[c].to].push_back(c);
        }
    }

    /// In ascending order, which follows a polymer's chain.
    std::vector<int> atoms() const {
        std::vector<int> all;
        all.reserve(constraintsAt_.size());
        for (const auto& [atom, constraints] : constraintsAt_) all.push_back(atom);
        return all;
    }

    bool hasTriangle() const {
        return std::ranges::any_of(network_, [&](const DistanceConstraint& side) {
            const std::vector<int>& near = constraintsAt_.at(side.from);
            return std::ranges::find_first_of(
                       near, constraintsAt_.at(side.to), {}, [&](int c) { return network_[c].otherThan(side.from); },
                       [&](int c) { return network_[c].otherThan(side.to); }) != near.end();
        });
    }

    /// The constraints on paths of up to `depth` constraints from these atoms.
    std::vector<DistanceConstraint> around(std::span<const int> centre, int depth) const {
        std::set<int> found;
        std::vector<int> front(centre.begin(), centre.end());
        for (int ring = 0; ring < depth; ++ring) {
            for (const int atom : std::exchange(front, {})) {
                for (const int c : constraintsAt_.at(atom)) {
                    if (found.insert(c).second) front.push_back(network_[c].otherThan(atom));
                }
            }
        }
        std::vector<DistanceConstraint> constraints;
        constraints.reserve(found.size());
        for (const int c : found) constraints.push_back(network_[c]);
        return constraints;
    }

private:
    std::span<const DistanceConstraint> network_;
    std::map<int, std::vector<int>> constraintsAt_;
};

class NetworkBuilder {
public:
    explicit NetworkBuilder(const System& system)
        : system_(system), nodeOfAtom_(system.topology.atomCount(), -1), memberOfAtom_(nodeOfAtom_) {}

    void add(std::span<const DistanceConstraint> network) {
        const ConstraintSettings& settings = system_.settings.constraints;
        const NetworkGraph graph(network);
        const std::vector<int> atoms = graph.atoms();
        for (const DistanceConstraint& c : network) {
            if (c.change != 0) perturbed_[{c.from, c.to}] = {static_cast<float>(c.start), static_cast<float>(c.change)};
        }
        for (const int atom : atoms) {
            memberOfAtom_[atom] = static_cast<int>(layout_.members.size());
            layout_.members.push_back(atom);
        }
        // In a triangle the series converges about half as fast, so it gets twice the terms, as in GROMACS. Triangles
        // that share a side are slower still, and one more correction makes up for that.
        const bool triangles = graph.hasTriangle();
        const Effort effort{triangles ? settings.lincsOrder : 0, settings.lincsIterations + (triangles ? 1 : 0)};
        if (network.size() <= NetworkLayout::edgesPerBatch || settings.algorithm == ConstraintAlgorithm::shake) {
            addPiece(network, atoms, effort);
            return;
        }
        const int passes = (effort.corrections + 1) * (system_.settings.integrator == Integrator::stochastic ? 2 : 1);
        const int depth = passes * (settings.lincsOrder + effort.triangleOrder + 1);
        for (std::span<const int> rest = atoms; !rest.empty();) {
            // A round takes twice as long if the piece and its halo have more edges than a block has threads.
            constexpr std::size_t mostAtoms = 384, fewestAtoms = 128, fewer = 64;
            std::size_t count = mostAtoms + fewer;
            std::vector<DistanceConstraint> piece;
            do {
                count -= fewer;
                piece = graph.around(rest.first(std::min(count, rest.size())), depth);
            } while (piece.size() > NetworkLayout::edgesPerBatch && count > fewestAtoms);
            count = std::min(count, rest.size());
            closeBatch();
            addPiece(piece, rest.first(count), effort);
            rest = rest.subspan(count);
        }
    }

    NetworkLayout finish() {
        closeBatch();
        layout_.colourStarts.push_back(edgeCount());
        listIncidences();
        listNeighbours();
        for (const Edge& edge : layout_.edges) {
            const auto found = perturbed_.find({atomOf(edge.from), atomOf(edge.to)});
            layout_.lengths.push_back(found != perturbed_.end() ? found->second : Float2{edge.length, 0});
        }
        int work = 0;
        for (NetworkBatch& batch : layout_.batches) {
            batch.firstNeighbour = layout_.neighbourStarts[batch.firstEdge];
            batch.endNeighbour = layout_.neighbourStarts[batch.endEdge];
            batch.firstWork = work;
            work += batch.workSize();
        }
        return std::move(layout_);
    }

private:
    struct Effort {
        int triangleOrder, corrections;
    };

    int atomOf(int at) const { return layout_.members[layout_.memberOfNode[at]]; }
    int edgeCount() const { return static_cast<int>(layout_.edges.size()); }
    int nodeCount() const { return static_cast<int>(layout_.memberOfNode.size()); }

    void addPiece(std::span<const DistanceConstraint> constraints, std::span<const int> owned, Effort effort) {
        const bool fits = edgeCount() - open_.firstEdge + std::ssize(constraints) <= NetworkLayout::edgesPerBatch;
        if (!fits || effort.corrections != open_.corrections) closeBatch();
        open_.triangleOrder = effort.triangleOrder;
        open_.corrections = effort.corrections;
        for (const int atom : owned) layout_.nodeOfMember.push_back(node(atom));
        for (const DistanceConstraint& c : constraints) {
            const double scale = 1 / std::sqrt(inverseMassOf(system_, c.from) + inverseMassOf(system_, c.to));
            layout_.edges.push_back(
                {node(c.from), node(c.to), static_cast<float>(c.length), static_cast<float>(scale)});
        }
    }

    /// The atom's node in the open batch.
    int node(int atom) {
        if (nodeOfAtom_[atom] < open_.firstNode) {
            nodeOfAtom_[atom] = nodeCount();
            layout_.memberOfNode.push_back(memberOfAtom_[atom]);
        }
        return nodeOfAtom_[atom];
    }

    void closeBatch() {
        if (edgeCount() == open_.firstEdge) return;
        open_.endNode = nodeCount();
        open_.endEdge = edgeCount();
        colourOpenBatch();
        open_.endColour = static_cast<int>(layout_.colourStarts.size());
        layout_.batches.push_back(open_);
        open_ = {.firstNode = open_.endNode, .firstEdge = open_.endEdge, .firstColour = open_.endColour};
    }

    /// Each colour takes every remaining edge whose nodes it does not have yet.
    void colourOpenBatch() {
        std::vector<Edge> remaining(layout_.edges.begin() + open_.firstEdge, layout_.edges.end());
        layout_.edges.resize(open_.firstEdge);
        while (!remaining.empty()) {
            layout_.colourStarts.push_back(edgeCount());
            std::vector<bool> taken(open_.endNode - open_.firstNode);
            std::vector<Edge> later;
            for (const Edge& edge : remaining) {
                const bool fits = !taken[edge.from - open_.firstNode] && !taken[edge.to - open_.firstNode];
                (fits ? layout_.edges : later).push_back(edge);
                if (fits) taken[edge.from - open_.firstNode] = taken[edge.to - open_.firstNode] = true;
            }
            remaining = std::move(later);
        }
    }

    void listIncidences() {
        std::vector<int>& starts = layout_.incidenceStarts;
        starts.resize(nodeCount() + 1);
        for (const Edge& edge : layout_.edges) {
            ++starts[edge.from + 1];
            ++starts[edge.to + 1];
        }
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        std::vector<int> next = starts;
        layout_.incidences.resize(starts.back());
        for (int e = 0; e < edgeCount(); ++e) {
            layout_.incidences[next[layout_.edges[e].from]++] = 2 * e;
            layout_.incidences[next[layout_.edges[e].to]++] = 2 * e + 1;
        }
    }

    std::span<const int> incidencesOf(int at) const {
        const int* all = layout_.incidences.data();
        return {all + layout_.incidenceStarts[at], all + layout_.incidenceStarts[at + 1]};
    }

    int farEndOf(int incidence) const {
        const Edge& edge = layout_.edges[incidence / 2];
        return incidence % 2 == 0 ? edge.to : edge.from;
    }

    bool areLinked(int a, int b) const {
        return std::ranges::any_of(incidencesOf(a), [&](int incidence) { return farEndOf(incidence) == b; });
    }

    void listNeighbours() {
        layout_.neighbourStarts = {0};
        for (int e = 0; e < edgeCount(); ++e) {
            const Edge& edge = layout_.edges[e];
            std::vector<EdgeNeighbour> inNoTriangle;
            for (const int end : {0, 1}) {
                const int shared = end == 0 ? edge.from : edge.to;
                const double weight = inverseMassOf(system_, atomOf(shared)) * edge.scale;
                for (const int other : incidencesOf(shared)) {
                    if (other / 2 == e) continue;
                    const double both = weight * layout_.edges[other / 2].scale * (other % 2 == end ? -1 : 1);
                    (areLinked(farEndOf(2 * e + end), farEndOf(other)) ? layout_.neighbours : inNoTriangle)
                        .push_back({other / 2, static_cast<float>(both)});
                }
            }
            layout_.triangleEnds.push_back(static_cast<int>(layout_.neighbours.size()));
            layout_.neighbours.insert(layout_.neighbours.end(), inNoTriangle.begin(), inNoTriangle.end());
            layout_.neighbourStarts.push_back(static_cast<int>(layout_.neighbours.size()));
        }
    }

    const System& system_;
    std::vector<int> nodeOfAtom_, memberOfAtom_;
    std::map<std::pair<int, int>, Float2> perturbed_;  // by the atoms
    NetworkLayout layout_;
    NetworkBatch open_{};
};

float shakeToleranceOf(const ConstraintSettings& settings) {
    constexpr double resolvable = 3e-7;  // five roundings of a float
    constexpr double loosest = 1e-5;     // beyond this, the error shows as drift
    if (settings.algorithm != ConstraintAlgorithm::shake) return 0;
    return static_cast<float>(std::clamp(settings.shakeTolerance, resolvable, loosest));
}

}  // namespace

NetworkLayout NetworkLayout::of(const System& system,
                                const std::vector<std::span<const DistanceConstraint>>& networks) {
    if (networks.empty()) return {};
    NetworkBuilder builder(system);
    for (const std::span<const DistanceConstraint> network : networks) builder.add(network);
    return builder.finish();
}

DeviceNetworks::DeviceNetworks(gpu::Stream& stream, const NetworkLayout& layout, const ConstraintSettings& settings)
    : batches_(gpu::toDevice(stream, layout.batches)),
      edges_(gpu::toDevice(stream, layout.edges)),
      lengths_(gpu::toDevice(stream, layout.lengths)),
      memberOfNode_(gpu::toDevice(stream, layout.memberOfNode)),
      nodeOfMember_(gpu::toDevice(stream, layout.nodeOfMember)),
      colourStarts_(gpu::toDevice(stream, layout.colourStarts)),
      neighbourStarts_(gpu::toDevice(stream, layout.neighbourStarts)),
      triangleEnds_(gpu::toDevice(stream, layout.triangleEnds)),
      incidenceStarts_(gpu::toDevice(stream, layout.incidenceStarts)),
      incidences_(gpu::toDevice(stream, layout.incidences)),
      neighbours_(gpu::toDevice(stream, layout.neighbours)),
      work_(stream.device(),
            layout.batches.empty() ? 0 : layout.batches.back().firstWork + layout.batches.back().workSize()),
      view_{.batches = batches_.span(),
            .edges = edges_.span(),
            .lengths = lengths_.span(),
            .memberOfNode = memberOfNode_.span(),
            .nodeOfMember = nodeOfMember_.span(),
            .colourStarts = colourStarts_.span(),
            .neighbourStarts = neighbourStarts_.span(),
            .triangleEnds = triangleEnds_.span(),
            .incidenceStarts = incidenceStarts_.span(),
            .incidences = incidences_.span(),
            .neighbours = neighbours_.span(),
            .order = settings.lincsOrder,
            .shakeTolerance = shakeToleranceOf(settings),
            .work = work_.span()} {
    for (const NetworkBatch& batch : layout.batches)
        mostWorkBytes_ = std::max(mostWorkBytes_, sizeof(Float4) * batch.workSize());
}

}  // namespace wavemd::md
