#pragma once

#include <memory>

#include "base/log_sink.hpp"
#include "md/step/simulation.hpp"
#include "modules/module_list.hpp"

namespace wavemd::modules {

struct AssemblyOptions {
    md::Summation summation = md::Summation::floatAtomics;
    md::ForceOptions forces;
    const md::RunState* state = nullptr;  // to start from, in place of the input's configuration
    const Saved* saved = nullptr;         // the same for the modules
    bool inEnsemble = false;
    md::Crew* crew = nullptr;
};

/// A simulation with the modules of its input. mdrun, bench and verify all make theirs this way.
class Assembly {
public:
    /// Without a device, on the reference back end. The device and the input must outlive the assembly. `log` gets the
    /// lines that describe it.
    Assembly(gpu::Device* device, const io::RunInput& input, const AssemblyOptions& options = {},
             const LogSink& log = {});

    md::Simulation& simulation() const { return *simulation_; }
    ModuleList& modules() { return modules_; }
    const ModuleList& modules() const { return modules_; }

private:
    ModuleList modules_;
    std::unique_ptr<md::Simulation> simulation_;  // last, since it uses the modules
};

}  // namespace wavemd::modules
