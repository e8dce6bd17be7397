#pragma once

namespace wavemd::md {

struct System;

/// The sizes that a system itself sets, for the scales of fixed-point numbers. They are good to an order of magnitude.
struct NaturalUnits {
    double length;  // nm: the diameter of an atom
    double force;   // kJ/mol/nm: between atoms at that distance
};

NaturalUnits naturalUnits(const System& system);

}  // namespace wavemd::md
