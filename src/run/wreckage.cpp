#include "run/wreckage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/pdb.hpp"
#include "io/safe_files.hpp"
#include "md/model/whole_molecules.hpp"
#include "md/step/faults.hpp"

namespace wavemd::run {
namespace {

std::optional<std::int64_t> stepOfBlowUp() {
    try {
        throw;
    } catch (const md::BlowUp& blowUp) {
        return blowUp.step;
    } catch (const std::exception&) {
        return std::nullopt;
    }
}

/// An atom that is beyond the columns of the format, or nowhere, goes to their end.
void fitIntoColumns(std::vector<Float3>& positions) {
    constexpr float least = -99.9F;
    constexpr float most = 999.9F;
    for (Float3& x : positions) {
        for (int axis = 0; axis < 3; ++axis) x[axis] = std::fmax(least, std::fmin(x[axis], most));
    }
}

}  // namespace

std::string saveWreckage(md::Simulation& simulation, const Job& job, bool backups, const LogSink& tell) {
    const std::optional<std::int64_t> step = stepOfBlowUp();
    if (!step || job.isRerun() || job.isMinimisation()) return {};
    try {
        md::Wreck wreck = simulation.wreck(*step);
        const std::vector<Float3> wrapped = wreck.sound.x;
        md::makeMoleculesWhole(job.topology(), wreck.sound.box, job.settings().periodicAxes, wreck.sound.x);
        for (std::size_t atom = 0; atom < wrapped.size(); ++atom)
            wreck.broken.x[atom] += wreck.sound.x[atom] - wrapped[atom];
        const auto save = [&](md::Configuration& structure, std::int64_t ofStep, char letter) {
            fitIntoColumns(structure.x);
            const io::FrameView frame{
                .step = ofStep, .time = job.settings().timeAt(ofStep), .box = wreck.sound.box, .x = structure.x};
            const std::string path = job.files.pathOf(fmt::format("step{}{}.pdb", *step, letter));
            io::storeResult(path, io::encodePdb(job.topology(), frame), backups, tell);
            return path;
        };
        const std::string sound = save(wreck.sound, wreck.soundStep, 'b');
        return fmt::format("Wrote the last sound structure, of step {}, to {}, and the broken one to {}.\n",
                           wreck.soundStep, sound, save(wreck.broken, *step + 1, 'c'));
    } catch (const std::exception& error) {
        return fmt::format("The structures of the blow-up were not written: {}\n", error.what());
    }
}

}  // namespace wavemd::run
