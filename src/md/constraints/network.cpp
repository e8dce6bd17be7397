#include "md/constraints/network.hpp"

#include <algorithm>
#include <numeric>

#include "md/integration/move.hpp"

namespace wavemd::md {
namespace {

class NetworkBuilder {
public:
    explicit NetworkBuilder(const System& system) : system_(system), nodeOfAtom_(system.topology.atomCount(), -1) {}

    void add(std::span<const DistanceConstraint> network) {
        if (edgeCount() - open_.firstEdge + std::ssize(network) > NetworkLayout::edgesPerBatch) closeBatch();
        for (const DistanceConstraint& c : network) {
            const double scale = 1 / std::sqrt(inverseMassOf(system_, c.from) + inverseMassOf(system_, c.to));
            layout_.edges.push_back(
                {node(c.from), node(c.to), static_cast<float>(c.length), static_cast<float>(scale)});
        }
    }

    NetworkLayout finish() {
        closeBatch();
        layout_.colourStarts.push_back(edgeCount());
        listIncidences();
        listNeighbours();
        // In a triangle, the series converges about half as fast.
        for (NetworkBatch& batch : layout_.batches) {
            batch.order = system_.settings.constraints.lincsOrder * (hasTriangle(batch) ? 2 : 1);
        }
        return std::move(layout_);
    }

private:
    int edgeCount() const { return static_cast<int>(layout_.edges.size()); }
    int nodeCount() const { return static_cast<int>(layout_.atomOfNode.size()); }

    int node(int atom) {
        if (nodeOfAtom_[atom] < 0) {
            nodeOfAtom_[atom] = nodeCount();
            layout_.atomOfNode.push_back(atom);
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

    void listNeighbours() {
        layout_.neighbourStarts = {0};
        for (int e = 0; e < edgeCount(); ++e) {
            const Edge& edge = layout_.edges[e];
            for (const int end : {0, 1}) {
                const int shared = end == 0 ? edge.from : edge.to;
                const double weight = inverseMassOf(system_, layout_.atomOfNode[shared]) * edge.scale;
                for (const int other : incidencesOf(shared)) {
                    if (other / 2 == e) continue;
                    const double both = weight * layout_.edges[other / 2].scale * (other % 2 == end ? -1 : 1);
                    layout_.neighbours.push_back({other / 2, static_cast<float>(both)});
                }
            }
            layout_.neighbourStarts.push_back(static_cast<int>(layout_.neighbours.size()));
        }
    }

    bool hasTriangle(const NetworkBatch& batch) const {
        const auto farEnd = [&](int incidence) {
            return incidence % 2 == 0 ? layout_.edges[incidence / 2].to : layout_.edges[incidence / 2].from;
        };
        return std::any_of(
            layout_.edges.begin() + batch.firstEdge, layout_.edges.begin() + batch.endEdge, [&](const Edge& edge) {
                const std::span<const int> near = incidencesOf(edge.from);
                return std::ranges::find_first_of(near, incidencesOf(edge.to), {}, farEnd, farEnd) != near.end();
            });
    }

    const System& system_;
    std::vector<int> nodeOfAtom_;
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
      colourStarts_(gpu::toDevice(stream, layout.colourStarts)),
      neighbourStarts_(gpu::toDevice(stream, layout.neighbourStarts)),
      incidenceStarts_(gpu::toDevice(stream, layout.incidenceStarts)),
      incidences_(gpu::toDevice(stream, layout.incidences)),
      neighbours_(gpu::toDevice(stream, layout.neighbours)),
      shifts_(stream.device(), layout.atomOfNode.size()),
      directions_(stream.device(), layout.edges.size()),
      moved_(stream.device(), layout.edges.size()),
      series_(stream.device(), 2 * layout.edges.size()),
      matrix_(stream.device(), layout.neighbours.size()),
      view_{.batches = batches_.span(),
            .edges = edges_.span(),
            .colourStarts = colourStarts_.span(),
            .neighbourStarts = neighbourStarts_.span(),
            .incidenceStarts = incidenceStarts_.span(),
            .incidences = incidences_.span(),
            .neighbours = neighbours_.span(),
            .corrections = settings.lincsIterations,
            .shakeTolerance = shakeToleranceOf(settings),
            .shifts = shifts_.span(),
            .directions = directions_.span(),
            .moved = moved_.span(),
            .series = series_.span(),
            .matrix = matrix_.span()} {}

}  // namespace wavemd::md
