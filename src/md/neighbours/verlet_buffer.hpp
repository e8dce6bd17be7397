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
    /// Goes once over the atoms and the pairs of their types; the other calls do not. `density` is that of
    /// effectiveDensity().
    VerletBuffer(const System& system, double density);
    VerletBuffer(const VerletBuffer&) = delete;
    VerletBuffer& operator=(const VerletBuffer&) = delete;
    ~VerletBuffer();

    ListErrors errors(int interval, double buffer) const;

    /// The standard deviation along one axis of the free flight of the fastest kind of atom, in nm.
    double widestSpread(int interval) const;

    /// The smallest buffer that keeps both tolerances of the system times `share`. It comes in steps of 0.001 nm for a
    /// cut-off of the order of 1 nm, and in like steps for other orders of magnitude.
    double bufferFor(int interval, double share = 1) const;

private:
    struct Model;
    std::unique_ptr<const Model> model_;
};

}  // namespace wavemd::md
