#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/cpt.hpp"
#include "io/edr.hpp"
#include "io/xvg.hpp"
#include "md/model/energy_sample.hpp"

// dH/dlambda and the energies of other states, as gmx bar and alchemlyb read them: in dhdl.xvg, or in an .edr's blocks.
namespace wavemd::io {

/// Such as "coul-lambda".
inline const char* lambdaName(md::Lambda which) {
    constexpr md::PerLambda<const char*> names{{"fep-lambda", "mass-lambda", "coul-lambda", "vdw-lambda",
                                                "bonded-lambda", "restraint-lambda", "temperature-lambda"}};
    return names[which];
}

/// What a file says of a component that is written. `fep` takes those that are not.
double writtenSlope(const md::AlchemySettings& settings, const md::AlchemySample& sample, md::Lambda which);

bool writesDhdlFile(const md::Settings& settings);
bool writesDhdlBlocks(const md::Settings& settings);

class DhdlRecord {
public:
    /// `settings` must outlive the record. `pending` is dropped if it has another number of series.
    explicit DhdlRecord(const md::Settings& settings, DhdlSamples pending = {});

    std::string header(Plotter plotter) const;
    std::string line(double time, const md::EnergySample& sample) const;

    void add(double time, const md::EnergySample& sample);
    /// The samples since the last call. Nothing unless writesDhdlBlocks().
    std::vector<FrameBlock> takeBlocks();
    const DhdlSamples& pending() const { return pending_; }

private:
    enum class Kind : std::uint8_t { difference, derivative, energy, work, state };  // as blocks number them

    struct Series {
        Kind kind;
        std::function<double(const md::EnergySample&)> read;
        int subject = 0;  // the state of a difference; a derivative's place among the components
    };

    std::string legendOf(const Series& series, const std::string& lambda, const std::string& delta) const;
    std::vector<double> writtenLambdas(const md::Lambdas& lambdas) const;
    FrameBlock overviewBlock() const;
    FrameBlock blockOf(const Series& series, std::vector<float>& samples) const;

    const md::Settings& settings_;
    const md::AlchemySettings& alchemy_;
    std::vector<md::Lambda> components_;  // those that are written
    std::vector<Series> series_;
    DhdlSamples pending_;
};

}  // namespace wavemd::io
