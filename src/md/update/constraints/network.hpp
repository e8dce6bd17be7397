#pragma once

#include <span>
#include <vector>

#include "gpu/buffer.hpp"
#include "md/update/constraints/constraint_list.hpp"

// Networks are the sets of coupled constraints that are too large for a ClusterSolver, such as a protein with all its
// bonds constrained. LINCS or SHAKE solves them, a block of threads for each batch of nodes (atoms) and edges
// (constraints).
//
// A batch holds whole networks, or a piece of a large one. LINCS reaches only so many edges far, so a piece with a halo
// of that depth gives the atoms that it owns the same result as the whole network would. An atom may thus be a node of
// several batches: Hess, J. Chem. Theory Comput. 4, 116 (2008).
namespace wavemd::md {

struct alignas(16) Edge {
    int from, to;  // nodes
    float length;
    float scale;  // 1 / sqrt(1 / m_from + 1 / m_to)
};

/// An edge that shares a node with another one. LINCS's matrix element is weight times the cosine between the two.
struct alignas(8) EdgeNeighbour {
    int edge;
    float weight;
};

struct NetworkBatch {
    int firstNode, endNode;
    int firstEdge, endEdge;
    int firstColour, endColour;  // into colourStarts. The edges of one colour share no node.
    int triangleOrder;           // further terms of LINCS's series, within triangles alone
    int corrections;             // passes for the rotation of the edges
    int firstNeighbour, endNeighbour;
    int firstWork;  // in NetworkView::work

    /// The Float4s of a NetworkWork.
    WAVEMD_HOST_DEVICE int workSize() const {
        const int edges = endEdge - firstEdge;
        return endNode - firstNode + 2 * edges + (2 * edges + endNeighbour - firstNeighbour + 3) / 4;
    }
};

/// The networks on the host.
struct NetworkLayout {
    static constexpr int edgesPerBatch = 512;  // a deep halo or SHAKE may need more

    std::vector<int> members;  // the atoms of all networks, each once
    std::vector<int> memberOfNode;
    std::vector<int> nodeOfMember;  // in the batch that owns it
    std::vector<Edge> edges;
    std::vector<Float2> lengths;  // of each edge: DistanceConstraint::start and ::change
    std::vector<NetworkBatch> batches;
    std::vector<int> colourStarts;
    std::vector<int> neighbourStarts;  // for each edge, and one more
    std::vector<int> triangleEnds;     // for each edge: its neighbours up to here form a triangle with it
    std::vector<EdgeNeighbour> neighbours;
    std::vector<int> incidenceStarts;  // for each node, and one more
    std::vector<int> incidences;       // 2 edge, and 1 more if the edge goes to the node

    static NetworkLayout of(const System& system, const std::vector<std::span<const DistanceConstraint>>& networks);
};

struct NetworkView {
    gpu::DeviceSpan<const NetworkBatch> batches;
    gpu::DeviceSpan<const Edge> edges;
    gpu::DeviceSpan<const Float2> lengths;
    gpu::DeviceSpan<const int> memberOfNode, nodeOfMember;
    gpu::DeviceSpan<const int> colourStarts, neighbourStarts, triangleEnds, incidenceStarts, incidences;
    gpu::DeviceSpan<const EdgeNeighbour> neighbours;
    int order;             // lincs-order
    float shakeTolerance;  // 0: LINCS
    gpu::DeviceSpan<Float4> work;
};

class DeviceNetworks {
public:
    DeviceNetworks(gpu::Stream& stream, const NetworkLayout& layout, const ConstraintSettings& settings);

    const NetworkView& view() const { return view_; }
    // What follows lambda.
    gpu::DeviceSpan<Edge> edges() { return edges_.span(); }
    gpu::DeviceSpan<EdgeNeighbour> neighbours() { return neighbours_.span(); }
    /// The work space of the largest batch.
    std::size_t mostWorkBytes() const { return mostWorkBytes_; }

private:
    gpu::DeviceBuffer<NetworkBatch> batches_;
    gpu::DeviceBuffer<Edge> edges_;
    gpu::DeviceBuffer<Float2> lengths_;
    gpu::DeviceBuffer<int> memberOfNode_, nodeOfMember_;
    gpu::DeviceBuffer<int> colourStarts_, neighbourStarts_, triangleEnds_, incidenceStarts_, incidences_;
    gpu::DeviceBuffer<EdgeNeighbour> neighbours_;
    gpu::DeviceBuffer<Float4> work_;
    std::size_t mostWorkBytes_ = 0;
    NetworkView view_;
};

}  // namespace wavemd::md
