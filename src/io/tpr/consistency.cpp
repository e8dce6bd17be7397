#include <algorithm>

#include "io/tpr/source.hpp"
#include "md/model/interaction_table.hpp"

// grompp writes no file that fails these checks, so one that does is damaged.
namespace wavemd::io::tpr {
namespace {

using namespace md;

class Checks {
public:
    explicit Checks(const Source& source)
        : in_(source.in), settings_(source.input.system.settings), topology_(source.input.system.topology) {}

    void steps() const {
        constexpr std::int64_t mostSteps = std::int64_t{1} << 61;  // sums of two stay in range
        require(settings_.steps >= -1 && settings_.steps < mostSteps, "nsteps");
        require(settings_.firstStep > -mostSteps && settings_.firstStep < mostSteps, "init-step");
        require(settings_.output.compressedInterval == 0 || settings_.output.compressedPrecision > 0,
                "compressed-x-precision");
        require(settings_.pairList.interval > 0, "nstlist");
        require(
            settings_.constraints.lincsOrder < mostIterations && settings_.constraints.lincsIterations < mostIterations,
            "lincs-order or lincs-iter");
        if (settings_.minimises()) return;
        require(settings_.timeStep > 0, "dt");
        require(settings_.output.energySampleInterval >= 0, "nstcalcenergy");
        require(settings_.thermostat.kind == Thermostat::none || settings_.thermostat.interval > 0, "nsttcouple");
        require(settings_.barostat.kind == Barostat::none || settings_.barostat.interval > 0, "nstpcouple");
        require(settings_.barostat.kind == Barostat::none || settings_.barostat.couplingTime > 0, "tau-p");
    }

    void nonbonded() const {
        constexpr int largestGrid = 1 << 14;
        constexpr int highestOrder = 12;
        const auto isLength = [](double value) { return value > 0 && value < longestLength; };
        require(
            isLength(settings_.coulomb.cutOff) && isLength(settings_.vdw.cutOff) && isLength(settings_.pairList.radius),
            "a cut-off");
        require(settings_.coulomb.permittivity >= 0 && settings_.coulomb.reactionFieldPermittivity >= 0, "epsilon-r");
        for (const Wall& wall : settings_.walls.sides)
            require(wall.ljType >= 0 && wall.ljType < topology_.ljTypeCount, "wall-atomtype");
        if (settings_.coulomb.kind != CoulombKind::pme && settings_.vdw.kind != VdwKind::pme) return;
        const PmeSettings& pme = settings_.pme;
        require(pme.order >= 3 && pme.order <= highestOrder, "pme-order");
        for (int axis = 0; axis < 3; ++axis)
            require(pme.grid[axis] >= pme.order && pme.grid[axis] <= largestGrid, "the PME grid");
        require(pme.tolerance > 0 && (settings_.vdw.kind != VdwKind::pme || pme.ljTolerance > 0), "ewald-rtol");
    }

    void box(const Configuration& start) const {
        const Tensor& box = start.box;
        require(box.x.y == 0 && box.x.z == 0 && box.y.z == 0, "the box");
        for (int axis = 0; axis < 3; ++axis) {
            require(norm(box[axis]) < longestLength && (box[axis][axis] > 0 || axis >= settings_.periodicAxes),
                    "the box");
            require(std::isfinite(norm2(start.relativeBox[axis]) + norm2(start.boxVelocity[axis])), "the box");
        }
    }

    void groups() const {
        const TemperatureCouplingSettings& thermostat = settings_.thermostat;
        require(std::ssize(thermostat.groups) == topology_.temperatureGroups.count(), "tc-grps");
        require(thermostat.chainLength < mostIterations &&
                    (thermostat.kind != Thermostat::noseHoover || thermostat.chainLength > 0),
                "nh-chain-length");
        for (const TemperatureGroup& group : thermostat.groups) {
            require(
                group.degreesOfFreedom >= 0 && (group.annealing == Annealing::none || !group.annealingPoints.empty()),
                "tc-grps");
        }
        require(highest(topology_.temperatureGroups) < topology_.temperatureGroups.count(), "tc-grps");
        require(highest(topology_.energyGroups) + std::ssize(settings_.walls.sides) < topology_.energyGroups.count(),
                "energygrps");
        require(highest(topology_.motionRemovalGroups) <= topology_.motionRemovalGroups.count(), "comm-grps");
        require(settings_.frozenAxes.empty() || highest(topology_.freezeGroups) < std::ssize(settings_.frozenAxes),
                "freezegrps");
        const std::vector<Double3>& accelerations = settings_.drive.accelerations;
        require(accelerations.empty() || highest(topology_.accelerationGroups) < std::ssize(accelerations), "acc-grps");
    }

    void interactions() const {
        using enum InteractionKind;
        const InteractionLists& lists = topology_.interactions;
        for (const auto& values : lists[cmap].parameters)
            require(values[0] >= 0 && values[0] < static_cast<double>(topology_.cmaps.size()), "a CMAP");
        for (const auto& values : lists[flatBottomRestraint].parameters) {
            require(values[5] >= 1 && values[5] <= static_cast<int>(FlatBottomShape::cylinderZ),
                    "a flat-bottomed restraint");
        }
        for (const auto& values : lists[constraint].parameters) require(values[0] > 0, "a constraint");
        for (const auto& values : lists[settle].parameters)
            require(values[1] > 0 && values[1] < 2 * values[0], "a SETTLE");
        for (const auto& values : lists[orientationRestraint].parameters)
            require(values[0] >= 0 && values[0] < mostIterations && values[2] >= 0, "an orientation restraint");
        require(settings_.nmr.distanceTime >= 0 && settings_.nmr.orientationTime >= 0, "disre-tau or orire-tau");
        restraintCentres(lists[positionRestraint]);
        restraintCentres(lists[flatBottomRestraint]);
        weightedSites(lists[siteN]);
    }

    void lambdas() const {
        const AlchemySettings& alchemy = settings_.alchemy;
        if (!alchemy.hasLambdas()) return;
        require(alchemy.state < std::ssize(alchemy.states) &&
                    (alchemy.state >= 0 || (alchemy.lambda >= 0 && !alchemy.walks())),
                "init-lambda-state");
        require(std::ranges::all_of(alchemy.temperatures, [](double each) { return each > 0; }), "sim-temp-low");
        require(alchemy.walk.move == WalkMove::none || !alchemy.temperatures.empty() || alchemy.walk.temperature > 0,
                "mc-temperature");
        require(alchemy.dhdl.histogramSize < (1 << 24), "dh-hist-size");
    }

    void stateB() const {
        if (!settings_.alchemy.perturbs()) return;
        for (const PerturbedAtom& atom : topology_.perturbedAtoms) {
            require(std::isfinite(atom.mass[1] + atom.charge[1]) && atom.mass[1] >= 0 &&
                        atom.ljType[1] < topology_.ljTypeCount,
                    "an atom of state B");
        }
        const auto isFinite = [](double value) { return std::isfinite(value); };
        for (const InteractionRow& row : interactionTable) {
            for (const auto& ends : topology_.interactions[row.kind].ends) {
                require(std::ranges::all_of(ends[1], isFinite) &&
                            (row.kind != InteractionKind::constraint || ends[1][0] > 0),
                        "a parameter of state B");
            }
        }
    }

private:
    static constexpr double longestLength = 1e6;  // nm
    static constexpr int mostIterations = 10000;

    static int highest(const AtomGroups& groups) {
        return groups.numbers.empty() ? 0 : std::ranges::max(groups.numbers);
    }

    void restraintCentres(const InteractionList& restraints) const {
        const auto centres = std::ssize(settings_.barostat.restraintCentres);
        if (settings_.barostat.referenceScaling != ReferenceScaling::centreOfMass || centres == 1) return;
        for (std::size_t i = 0; i < restraints.size(); ++i) {
            require(topology_.motionRemovalGroups.of(restraints.atoms(i)[0]) < centres, "a restraint centre");
        }
    }

    void weightedSites(const InteractionList& sites) const {
        for (std::size_t first = 0; first < sites.size();) {
            const double count = sites.parametersOf(first)[0];
            require(count >= 1 && count <= static_cast<double>(sites.size() - first), "a virtual site");
            first += static_cast<std::size_t>(count);
        }
    }

    void require(bool holds, const char* what) const {
        if (!holds) in_.fail(std::string("the file is damaged: ") + what + " is out of range");
    }

    const XdrReader& in_;
    const Settings& settings_;
    const Topology& topology_;
};

}  // namespace

void checkConsistency(const Source& source) {
    const Checks checks(source);
    checks.steps();
    checks.nonbonded();
    checks.box(source.input.system.start);
    checks.groups();
    checks.interactions();
    checks.lambdas();
    checks.stateB();
}

}  // namespace wavemd::io::tpr
