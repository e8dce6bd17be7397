#pragma once

#include <memory>

#include "io/tpr.hpp"
#include "md/model/run_state.hpp"
#include "modules/module.hpp"

namespace wavemd::modules {

/// The files of all modules that wavemd has, in the order in which a checkpoint lists them.
std::span<const FileKind> allFileKinds();

/// Module::exchangeState() by Module::name(), since replicas need not have the same modules.
using ExchangeStates = std::map<std::string, std::vector<double>>;

/// The modules that one input asks for. Each function does for all what Module's of that name does for one.
class ModuleList {
public:
    /// `input` must outlive the list. It needs no device.
    explicit ModuleList(const io::RunInput& input, const Saved* saved = nullptr);

    bool empty() const { return modules_.empty(); }
    auto begin() const { return modules_.begin(); }
    auto end() const { return modules_.end(); }

    std::vector<io::NamedTerm> energyTerms() const;
    /// At most one module has one.
    Learner* learner() const;
    void flush();
    Records takeRecords(std::int64_t step = INT64_MAX);
    Saved save(const md::RunState& state) const;
    ExchangeStates exchangeStates(const md::RunState& state) const;
    void adopt(const ExchangeStates& states);

private:
    std::vector<std::unique_ptr<Module>> modules_;  // in the order of RunState::biases
};

}  // namespace wavemd::modules
