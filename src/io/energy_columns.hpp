#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "io/edr.hpp"
#include "md/model/energy_sample.hpp"
#include "md/model/system.hpp"

namespace wavemd::io {

/// The runs of terms that the log prints together, in the order of an energy file.
enum class EnergyBlock : std::uint8_t {
    main,
    box,
    boxDerived,
    virial,
    pressure,
    other,
    groupPairs,
    temperatures,
    coupling
};

struct EnergyColumn {
    EnergyName label;
    EnergyBlock block{};
    std::function<double(const md::EnergySample&)> read;
    bool averaged = true;
};

struct NamedTerm {
    md::EnergyTerm term;
    const char* name;
};

/// A column that follows the energy of a listed kind.
struct Observable {
    md::InteractionKind kind;
    EnergyColumn column;
};

/// What the system alone does not say about its terms.
struct EnergyFileKind {
    bool rerun = false;
    std::vector<NamedTerm> moduleTerms;
    bool conservedEnergy = false;
    std::vector<Observable> observables;
};

/// Whether the terms include the dipole.
bool hasDipoleColumns(const md::Settings& settings);

/// The terms that GROMACS writes for this system, with its names, units and order.
std::vector<EnergyColumn> energyColumns(const md::System& system, const EnergyFileKind& kind);

}  // namespace wavemd::io
