#pragma once

#include <string>
#include <vector>

#include "base/vector.hpp"

// The pull settings of an .mdp file, as plain data. Comments give the .mdp names.
namespace wavemd::pull {

enum class Potential { umbrella, constraint, constantForce, flatBottom, flatBottomHigh, external };

enum class Geometry {
    distance,
    direction,
    cylinder,
    directionPeriodic,
    directionRelative,
    angle,
    dihedral,
    angleAxis,
    transformation
};

struct GroupSettings {
    std::vector<int> atoms;       // from 0; none: the absolute reference
    std::vector<double> weights;  // pull-group1-weights; empty: all 1
    int referenceAtom = -1;       // pull-group1-pbcatom as grompp resolved it, from 0; -1: cosine weights, or one atom
};

struct CoordinateSettings {
    Potential potential = Potential::umbrella;  // pull-coord1-type
    Geometry geometry = Geometry::distance;     // pull-coord1-geometry
    std::string expression;                     // pull-coord1-expression
    std::vector<int> groups;                    // pull-coord1-groups: indices into Settings::groups
    Vec3<bool> dimensions{true, true, true};    // pull-coord1-dim
    Double3 origin;                             // pull-coord1-origin
    Double3 direction;                          // pull-coord1-vec, which grompp has normalised
    double initial = 0;                         // pull-coord1-init in nm or degrees, with pull-coord1-start added
    double rate = 0;                            // pull-coord1-rate, in nm/ps or degrees/ps
    double forceConstant = 0;                   // pull-coord1-k, per nm or per rad
    double forceConstantChange = 0;             // pull-coord1-kB less that; 0 without free energy
};

struct Settings {
    std::vector<GroupSettings> groups;  // group 0 is the absolute reference and has no atoms
    std::vector<CoordinateSettings> coordinates;
    double cylinderRadius = 1.5;         // pull-cylinder-r
    double constraintTolerance = 1e-6;   // pull-constr-tol
    bool referencePreviousStep = false;  // pull-pbc-ref-prev-step-com
    bool printCentres = false;           // pull-print-com
    bool printReference = false;         // pull-print-ref-value
    bool printComponents = false;        // pull-print-components
    int valueInterval = 50;              // pull-nstxout
    int forceInterval = 50;              // pull-nstfout
    bool averageValues = false;          // pull-xout-average
    bool averageForces = false;          // pull-fout-average
};

}  // namespace wavemd::pull
