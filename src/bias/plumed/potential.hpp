#pragma once

#include "bias/plumed/library.hpp"
#include "md/bias/host_bias.hpp"
#include "md/model/system.hpp"

namespace wavemd::plumed {

struct Options {
    std::string script;     // the path of plumed.dat
    std::string directory;  // as for Instance
    bool restarts = false;
};

/// What a plumed.dat does to a system.
class Potential final : public md::HostPotential {
public:
    /// `system` must outlive it. PLUMED is not loaded until open().
    Potential(const md::System& system, Options options);

    void open() override;
    Needs prepare(std::int64_t step, bool records, bool saves) override;
    double calculate(Frame& frame) override;

    /// From now on, every evaluation is a step of its own, as in a rerun.
    void recordAll() { recordsAll_ = true; }
    bool wantsToStop() const { return stops_ != 0; }

private:
    const md::System& system_;
    Options options_;
    std::optional<Instance> instance_;
    std::vector<double> masses_, charges_;
    long step_ = -1;
    bool recordsAll_ = false, records_ = false, needsEnergy_ = false;
    int stops_ = 0;
};

}  // namespace wavemd::plumed
