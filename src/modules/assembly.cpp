#include "modules/assembly.hpp"

namespace wavemd::modules {

Assembly::Assembly(gpu::Device* device, const io::RunInput& input, const AssemblyOptions& options, const LogSink& log)
    : modules_(input, options.saved) {
    md::SimulationOptions choices{.summation = options.summation,
                                  .forces = options.forces,
                                  .inEnsemble = options.inEnsemble,
                                  .crew = options.crew};
    for (const auto& each : modules_) choices.biases.push_back(&each->bias());
    simulation_ = md::makeSimulation(device, input.system, choices, options.state);

    if (!log) return;
    for (const std::string& line : simulation_->describe()) log(line + '\n');
    for (const auto& each : modules_) {
        for (const std::string& line : each->describe()) log(line + '\n');
    }
}

}  // namespace wavemd::modules
