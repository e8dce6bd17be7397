#pragma once

#include <vector>

namespace wavemd::md {

struct System;
struct Topology;

/// What decides how far an atom moves in a short time.
struct Mobility {
    float mass = 0;         // of a virtual site: that of a free atom that moves as fast
    float partnerMass = 0;  // the heaviest atom that it is constrained to, or 0
    float length = 0;       // of that constraint
};

/// The variance of a displacement along one axis, in nm^2.
struct Spread {
    double free;     // in three dimensions: the atom, or the centre of mass of it and its partner
    double turning;  // in two dimensions, about that centre

    /// `thermal` is kT t^2.
    static Spread of(const Mobility& mobility, double thermal);
};

/// Atoms that are alike to about a percent.
struct AtomClass {
    int mobility;  // an index into AtomClasses::mobilities
    int ljType;
    double charge;  // the mean
    double count;
};

struct AtomClasses {
    std::vector<Mobility> mobilities;
    std::vector<AtomClass> classes;
};

AtomClasses classifyAtoms(const Topology& topology);

/// The highest temperature that a thermostat aims at, or that of the start where none acts.
double expectedTemperature(const System& system);

}  // namespace wavemd::md
