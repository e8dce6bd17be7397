#pragma once

#include "io/cpt.hpp"
#include "io/edr.hpp"
#include "io/gro.hpp"
#include "io/pdb.hpp"
#include "io/tpr.hpp"
#include "io/trajectory.hpp"
#include "md/model/whole_molecules.hpp"

namespace wavemd::io {

/// Reads all of a file in the format that its name gives, and follows the indices of a topology as a run would.
inline void readAnyFile(std::span<const unsigned char> bytes, const std::string& name) {
    if (name.ends_with(".tpr")) {
        RunInput input = parseTpr(bytes, name);
        if (!input.unsupported.empty()) return;
        md::Configuration& start = input.system.start;
        md::makeMoleculesWhole(input.system.topology, start.box, input.system.settings.periodicAxes, start.x);
        encodeGro(input.system.topology, {.box = start.box, .x = start.x, .v = start.v});
        encodePdb(input.system.topology, {.box = start.box, .x = start.x});
    } else if (name.ends_with(".cpt")) {
        parseCheckpoint(bytes, name);
    } else if (name.ends_with(".edr")) {
        parseEdr(bytes, name);
    } else {
        TrajectoryReader reader(bytes, name);
        while (reader.next()) {
        }
    }
}

}  // namespace wavemd::io
