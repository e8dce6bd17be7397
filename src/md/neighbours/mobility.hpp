#pragma once

#include <vector>

namespace wavemd::md {

struct Settings;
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

/// Atoms that are alike to about a percent. Where that would give many mobilities, those are alike more roughly.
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

/// The highest temperature that a thermostat aims at; 0 if none acts.
double bathTemperature(const Settings& settings);
/// The same, or that of the start if it is higher and some atoms have no thermostat, or no bath is above 0 K.
double expectedTemperature(const System& system);

}  // namespace wavemd::md
