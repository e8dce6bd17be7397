#pragma once

#include <memory>

namespace wavemd::md {

struct System;

/// The errors from pairs that come inside the cut-off while a list lacks them.
struct ListErrors {
    double drift = 0;     // kJ/mol/ps per atom
    double pressure = 0;  // bar
};

/// The density that an average atom has around it at the start, in atoms/nm^3. It exceeds the mean in a slab or drop.
double effectiveDensity(const System& system);

/// The buffer of a plain list of atom pairs, by the estimate of Pall and Hess, Comput. Phys. Commun. 184, 2641 (2013).
/// A list with the interval n serves n steps, so its last use is n - 1 steps after it was made. A buffer is the list's
/// radius less the longer of the two cut-offs, in nm.
class VerletBuffer {
public:
    /// Goes once over the atoms; the other calls do not.
    explicit VerletBuffer(const System& system);

    /// The same system under PME with a longer rcoulomb.
    VerletBuffer withCoulombCutOff(double cutOff) const;

    ListErrors errors(int interval, double buffer) const;

    /// The smallest buffer, in steps of 0.001 nm, that keeps both tolerances of the system times `share`. Where the
    /// input sets rlist itself (verlet-buffer-tolerance = -1), it is the input's buffer whatever the interval.
    double bufferFor(int interval, double share = 1) const;

private:
    struct Model;
    std::shared_ptr<const Model> model_;
    double coulombCutOff_;
};

}  // namespace wavemd::md
