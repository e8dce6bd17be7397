#include "modules/plumed.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "bias/plumed/potential.hpp"
#include "io/line_reader.hpp"
#include "io/safe_files.hpp"

namespace wavemd::modules {
namespace {

/// Without MPI, PLUMED would take each member of a batch for the only one.
void refuseWordsOfMpi(const std::string& script) {
    const std::string text = io::readText(script);
    for (io::LineReader in(text, script); !in.atEnd();) {
        const std::string_view line = in.next("an action");
        for (const char* word : {"@replicas:", "WALKERS_MPI", "RANDOM_EXCHANGES", "ENSEMBLE"}) {
            if (line.substr(0, line.find('#')).find(word) != std::string_view::npos)
                in.fail(fmt::format(
                    "wavemd does not support {}. Give each directory its own file, and walkers a WALKERS_DIR", word));
        }
    }
}

class Plumed final : public Module {
public:
    Plumed(const md::System& system, const plumed::Options& options)
        : options_(options), potential_(system, options), bias_(potential_, system.topology.atomCount()) {}

    std::string name() const override { return "plumed"; }
    md::Bias& bias() override { return bias_; }
    std::vector<std::string> describe() const override {
        return {fmt::format("PLUMED runs {}, and logs to PLUMED.OUT", options_.script)};
    }
    bool doesWork() const override { return true; }
    bool wantsToStop() const override { return potential_.wantsToStop(); }
    void rerunAt(double /*time*/) override { potential_.recordAll(); }
    void save(std::int64_t /*step*/, std::span<const double> /*state*/, Saved& /*to*/) const override {}
    /// A bias may have a history, so no two are equal.
    std::string potentialParcel() const override { return options_.directory; }

private:
    plumed::Options options_;
    plumed::Potential potential_;
    md::HostBias bias_;
};

}  // namespace

std::unique_ptr<Module> makePlumed(const io::RunInput& input, const Saved* saved, const ModuleList& /*earlier*/) {
    const auto script = input.otherFiles.find("plumed");
    if (script == input.otherFiles.end()) return nullptr;
    if (!input.directory.empty()) refuseWordsOfMpi(script->second);
    return std::make_unique<Plumed>(input.system, plumed::Options{script->second, input.directory, saved != nullptr});
}

}  // namespace wavemd::modules
