#pragma once

#include <memory>
#include <string>
#include <vector>

#include "md/atoms/atoms.hpp"
#include "md/model/force_options.hpp"
#include "md/neighbours/list_schedule.hpp"

namespace wavemd::md {

struct Arrivals;

/// What one evaluation of the forces has to give.
struct ForcePlan {
    bool totals = false;        // energies and the virial as well
    bool virialAlone = false;   // with `totals`: nobody reads the energies, so terms may leave theirs out
    float slowWeight = 1;       // of the slow forces of mts
    bool keepsSlow = false;     // for addSlowForces()
    int clustersPerLaunch = 0;  // of the pairs on a GPU or an emulator, in whole blocks; 0: all
};

/// All forces of a system on a device, apart from biases and the spreading from virtual sites. For a home or a region,
/// its share of them.
class ForceField {
public:
    ForceField(gpu::Stream& stream, const System& system, const Atoms& atoms, const ForceOptions& options);
    ForceField(const ForceField&) = delete;
    ForceField& operator=(const ForceField&) = delete;
    ~ForceField();

    const ListSchedule& schedule() const;
    /// The most steps that one search serves.
    int searchInterval() const { return schedule().searchInterval; }

    /// Wraps the atoms into the box, gives them new slots, clears the forces and builds the pair list. It waits for
    /// the device. If the atoms hold a fault afterwards, forces must not be computed.
    void search(gpu::Stream& stream) {
        startSearch(stream);
        finishSearch(stream);
    }
    /// Between the two halves, `stream` may use the new slots while the list is built.
    /// Only a region has arrivals, and a home keeps its slots.
    void startSearch(gpu::Stream& stream, const Arrivals* arrivals = nullptr);
    void finishSearch(gpu::Stream& stream);

    /// Under slow growth, sets the lambdas of this step, for its forces and its move.
    void growLambdas(gpu::Stream& stream) const;

    /// Starts to add the forces, partly on streams of its own. Until join(), `stream` may take other work that only
    /// reads positions and adds to forces and totals.
    void addForces(gpu::Stream& stream, const ForcePlan& plan);
    void join(gpu::Stream& stream) {
        joinForces(stream);
        joinTotals(stream);
    }
    /// Between the two halves, `stream` may use the forces while the totals are summed.
    void joinForces(gpu::Stream& stream);
    void joinTotals(gpu::Stream& stream);

    /// The atoms with the sums of the slow forces, which joinForces() adds to the others.
    const AtomsView& slowView() const;
    void addSlowForces(gpu::Stream& stream, float weight, bool keeps) const;

    /// Lines for the log: the list, its buffers and the grid.
    std::vector<std::string> describe() const;

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace wavemd::md
