#include "modules/module_list.hpp"

#include "modules/adaptive_bias.hpp"
#include "modules/nmr_restraints.hpp"
#include "modules/plumed.hpp"
#include "modules/pulling.hpp"

namespace wavemd::modules {
namespace {

struct ModuleKind {
    std::unique_ptr<Module> (*make)(const io::RunInput&, const Saved*, const ModuleList& earlier);
    std::span<const FileKind> files;
};

/// A new module needs a row here, and no other change outside itself and the readers of its input.
constexpr std::array moduleKinds{ModuleKind{makePulling, pullingFiles}, ModuleKind{makeAdaptiveBias},
                                 ModuleKind{makeNmrRestraints}, ModuleKind{makePlumed}};

}  // namespace

std::span<const FileKind> allFileKinds() {
    static const std::vector<FileKind> all = [] {
        std::vector<FileKind> files;
        for (const ModuleKind& kind : moduleKinds) files.insert(files.end(), kind.files.begin(), kind.files.end());
        return files;
    }();
    return all;
}

ModuleList::ModuleList(const io::RunInput& input, const Saved* saved) {
    for (const ModuleKind& kind : moduleKinds) {
        if (std::unique_ptr<Module> made = kind.make(input, saved, *this)) modules_.push_back(std::move(made));
    }
}

std::vector<io::NamedTerm> ModuleList::energyTerms() const {
    std::vector<io::NamedTerm> terms;
    for (const auto& each : modules_) {
        for (const io::NamedTerm& term : each->energyTerms()) terms.push_back(term);
    }
    return terms;
}

Learner* ModuleList::learner() const {
    for (const auto& each : modules_) {
        if (each->learner() != nullptr) return each->learner();
    }
    return nullptr;
}

void ModuleList::flush() {
    for (const auto& each : modules_) each->flush();
}

Records ModuleList::takeRecords(std::int64_t step) {
    Records records;
    for (const auto& each : modules_) each->takeRecords(step, records);
    return records;
}

Saved ModuleList::save(const md::RunState& state) const {
    Saved saved;
    for (std::size_t k = 0; k < modules_.size(); ++k) modules_[k]->save(state.step, state.biases.at(k), saved);
    return saved;
}

ExchangeStates ModuleList::exchangeStates(const md::RunState& state) const {
    ExchangeStates states;
    for (std::size_t k = 0; k < modules_.size(); ++k) {
        states[modules_[k]->name()] = modules_[k]->exchangeState(state.biases.at(k));
    }
    return states;
}

void ModuleList::adopt(const ExchangeStates& states) {
    for (const auto& each : modules_) {
        const auto found = states.find(each->name());
        each->adopt(found != states.end() ? std::span(found->second) : std::span<const double>{});
    }
}

}  // namespace wavemd::modules
