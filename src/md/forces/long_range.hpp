#pragma once

#include "md/forces/corrections/corrections.hpp"
#include "md/forces/external/external_forces.hpp"
#include "md/forces/pme/mesh.hpp"

namespace wavemd::md {

/// The terms that take no list: meshes, walls, fields and corrections.
class LongRange {
public:
    /// The meshes and corrections add to the forces of `slow`.
    LongRange(gpu::Stream& stream, const System& system, const Atoms& atoms, const Atoms& slow,
              bool withCoulombMesh = true)
        : external_(stream, system, atoms), corrections_(stream, system, slow) {
        if (atoms.holding().isHome()) return;
        for (const MeshSource& source : meshSources(system)) {
            if (withCoulombMesh || source.kind != MeshKind::coulomb)
                meshes_.emplace_back(stream, system, slow.view(), source, slow.holding().grid, slow.residents());
        }
    }

    /// Must follow each search.
    void onNewSlots(gpu::Stream& stream) {
        for (Mesh& mesh : meshes_) mesh.onNewSlots(stream);
    }

    // The first and the last must share a stream.
    void spread(gpu::Stream& stream) {
        for (Mesh& mesh : meshes_) mesh.spread(stream);
    }
    void addBesideMeshes(gpu::Stream& stream, bool totals, bool slowToo = true) {
        external_.addForces(stream, totals);
        if (slowToo) corrections_.addForces(stream, totals);
    }
    void convolveAndGather(gpu::Stream& stream, bool totals) {
        for (Mesh& mesh : meshes_) mesh.convolveAndGather(stream, totals);
    }

private:
    std::vector<Mesh> meshes_;
    ExternalForces external_;
    Corrections corrections_;
};

}  // namespace wavemd::md
