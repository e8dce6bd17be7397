#include "io/tpr/parameter_table.hpp"

#include <algorithm>
#include <array>

namespace wavemd::io::tpr {
namespace {

using enum md::InteractionKind;

/// One of GROMACS's interaction functions.
struct Function {
    int number;
    const char* name;
    /// Its parameters in the file: 'r' is a real and 'i' an int that is kept, '-' a real and '.' an int that is not.
    /// Each 'b' is a real that replaces the next of those in state B.
    std::string_view layout;
    std::optional<md::InteractionKind> kind;  // none: unsupported
};

constexpr int functionCount = 95;  // those that are not below are energy terms, with no parameters or atoms
constexpr int lennardJonesFunction = 37;
constexpr int tholeFunction = 50;
constexpr int unconnectedConstraintFunction = 63;

constexpr auto functions = std::to_array<Function>({
    {0, "Bond", "rrbb", bond},
    {1, "G96Bond", "rrbb", gromosBond},
    {2, "Morse", "rrrbbb", morseBond},
    {3, "Cubic Bonds", "rrr", cubicBond},
    {4, "Connect Bonds", "", connection},
    {5, "Harmonic Pot.", "rrbb", harmonicPotential},
    {6, "FENE Bonds", "rr", feneBond},
    {7, "Tab. Bonds", "rib", tabulatedBond},
    {8, "Tab. Bonds NC", "rib", tabulatedSpring},
    {9, "Restraint Pot.", "rrrrbbbb", restraintBond},
    {10, "Angle", "rrbb", angle},
    {11, "G96Angle", "rrbb", gromosAngle},
    {12, "Restr. Angles", "rrbb", restrictedAngle},
    {13, "Lin. Angle", "rrbb", linearAngle},
    {14, "Bond-Cross", "rrr", bondBond},
    {15, "BA-Cross", "rrrr", bondAngle},
    {16, "U-B", "rrrrbbbb", ureyBradley},
    {17, "Quartic Angles", "rrrrrr", quarticAngle},
    {18, "Tab. Angles", "rib", tabulatedAngle},
    {19, "Proper Dih.", "rrbbi", properDihedral},
    {20, "Ryckaert-Bell.", "rrrrrrbbbbbb", ryckaertBellemans},
    {21, "Restr. Dih.", "rrbb", restrictedTorsion},
    {22, "CBT Dih.", "rrrrrrbbbbbb", bendingTorsion},
    {23, "Fourier Dih.", "rrrrrrbbbbbb", fourierDihedral},
    {24, "Improper Dih.", "rrbb", improperDihedral},
    {25, "Per. Imp. Dih.", "rrbbi", periodicImproper},
    {26, "Tab. Dih.", "rib", tabulatedDihedral},
    {27, "CMAP Dih.", "i.", cmap},
    {28, "GB 1-2 Pol.", ""},
    {29, "GB 1-3 Pol.", ""},
    {30, "GB 1-4 Pol.", ""},
    {33, "LJ-14", "rrbb", pair},
    {35, "LJC-14 q", "rrrrr", pairWithCharges},
    {36, "LJC Pairs NB", "rrrr", nonbondedPair},
    {lennardJonesFunction, "LJ (SR)", "rr"},
    {38, "Buckingham", "---"},
    {48, "Polarization", "-"},
    {49, "Water Pol.", "------"},
    {tholeFunction, "Thole Pol.", "---"},
    {51, "Anharm. Pol.", "---"},
    {52, "Position Rest.", "rrrrrrbbbbbb", positionRestraint},
    {53, "Flat-b. P-R.", "irrrrr", flatBottomRestraint},
    {54, "Dis. Rest.", "iirrrr", distanceRestraint},
    {56, "Orient. Rest.", "iiirrr", orientationRestraint},
    {58, "Angle Rest.", "rrbbi", angleRestraint},
    {59, "Angle Rest. Z", "rrbbi", angleRestraintZ},
    {60, "Dih. Rest.", "rrrbbb", dihedralRestraint},
    {62, "Constraint", "rb", constraint},
    {unconnectedConstraintFunction, "Constr. No Co.", "rb", constraint},
    {64, "Settle", "rr", settle},
    {65, "Virtual site 1", "", site1},
    {66, "Virtual site 2", "r", site2},
    {67, "Virt. site 2fd", "r", site2Fd},
    {68, "Virtual site 3", "rr", site3},
    {69, "Virt. site 3fd", "rr", site3Fd},
    {70, "Vir. site 3fad", "rr", site3Fad},
    {71, "Vir. site 3out", "rrr", site3Out},
    {72, "Virt. site 4fd", "rrr", site4Fd},
    {73, "Vir. site 4fdn", "rrr", site4Fdn},
    {74, "Virtual site N", "ir", siteN},
});

const Function& functionNumbered(const XdrReader& in, int number) {
    const auto* found = std::ranges::find(functions, number, &Function::number);
    in.require(found != functions.end(), "the type of an interaction");
    return *found;
}

/// Older files lack some functions, and number the others without gaps.
std::vector<int> functionsIn(const Source& source) {
    constexpr std::array<std::pair<int, Version>, 4> additions{{{65, Version::site1},
                                                                {67, Version::site2Fd},
                                                                {76, Version::internalParameters},
                                                                {78, Version::neuralNetworkTerm}}};
    std::vector<int> numbers;
    for (int number = 0; number < functionCount; ++number) {
        const auto isMissing = [&](const auto& added) { return added.first == number && !source.has(added.second); };
        if (std::ranges::none_of(additions, isMissing)) numbers.push_back(number);
    }
    return numbers;
}

std::string_view layoutIn(const Source& source, const Function& function) {
    const bool isMartini =
        function.kind == restrictedAngle || function.kind == restrictedTorsion || function.kind == bendingTorsion;
    if (isMartini && !source.has(Version::martiniStateB)) return function.layout.substr(0, function.layout.size() / 2);
    if (function.number == tholeFunction && !source.has(Version::tholeFactorRemoved)) return "----";
    if (std::string_view(function.name).starts_with("GB ") && !source.has(Version::implicitSolventRemoved))
        return "-----";
    return function.layout;
}

md::Ends<md::InteractionParameters> readParameterValues(const Source& source, const Function& function) {
    md::InteractionParameters values{};
    std::vector<double> ofStateB;
    std::size_t kept = 0;
    if (function.kind == nonbondedPair) values[kept++] = 1;  // it has no scale
    for (const char type : layoutIn(source, function)) {
        const double value = type == 'i' || type == '.' ? source.in.integer() : source.in.real();
        if (type == 'b') ofStateB.push_back(value);
        if (type != 'r' && type != 'i') continue;
        source.in.require(std::isfinite(value), "a force-field parameter");
        values[kept++] = value;
    }
    if (function.number == unconnectedConstraintFunction) values[1] = 1;
    if (function.kind == flatBottomRestraint) std::ranges::rotate(values, values.begin() + 1);  // the shape goes last
    md::Ends<md::InteractionParameters> ends{values, values};
    std::ranges::copy(ofStateB, ends[1].begin());
    return ends;
}

}  // namespace

ParameterTable::ParameterTable(Source& source) : source_(source), functionsInFile_(functionsIn(source)) {
    XdrReader& in = source.in;
    md::Topology& topology = source.input.system.topology;
    topology.ljTypeCount = in.count(sizeof(int));
    sets_.resize(in.count(sizeof(int)));
    places_.assign(sets_.size(), -1);
    for (ParameterSet& set : sets_)
        set.function = functionsInFile_[in.index(functionsInFile_.size(), "the type of an interaction")];
    if (in.float64() != 12) source.refuse("a repulsion power other than 12");
    topology.pairChargeScale = in.reals(1)[0];
    for (ParameterSet& set : sets_) set.ends = readParameterValues(source, functionNumbered(in, set.function));

    const std::int64_t pairs = std::int64_t{topology.ljTypeCount} * topology.ljTypeCount;
    in.require(pairs > 0 && pairs <= std::ssize(sets_), "the number of atom types");
    for (const ParameterSet& set : std::span(sets_).first(pairs)) {
        if (set.function != lennardJonesFunction)
            source.refuse(std::string("interaction ") + functionNumbered(in, set.function).name);
        topology.ljTable.push_back({set.ends[0][0], set.ends[0][1]});
    }
}

md::InteractionLists ParameterTable::readInteractions(int atomCount) {
    md::InteractionLists lists;
    for (const int function : functionsInFile_) readList(function, atomCount, lists);
    return lists;
}

void ParameterTable::readList(int function, int atomCount, md::InteractionLists& lists) {
    XdrReader& in = source_.in;
    const int length = in.count(sizeof(int));
    if (length == 0) return;
    const Function& description = functionNumbered(in, function);
    if (!description.kind) {
        source_.refuse(std::string("interaction ") + description.name);
        in.skipIntegers(length);
        return;
    }
    md::InteractionList& list = lists[*description.kind];
    in.require(length % list.stride() == 0, "the length of an interaction list");
    for (std::size_t left = length / list.stride(); left > 0; --left) {
        const int set = in.index(sets_.size(), "the parameter index of an interaction");
        in.require(functionNumbered(in, sets_[set].function).kind == description.kind,
                   "the parameter index of an interaction");
        list.entries.push_back(placeParameters(set, *description.kind, list));
        for (int i = 0; i < list.atomsPerEntry; ++i)
            list.entries.push_back(in.index(atomCount, "an atom of an interaction"));
    }
}

int ParameterTable::placeParameters(int set, md::InteractionKind kind, md::InteractionList& local) {
    if (kind == constraint && sets_[set].ends[0][0] == 0) source_.refuse("flexible constraints (of length 0)");
    md::InteractionList& table = isPositionRestraint(kind) ? local : source_.input.system.topology.interactions[kind];
    if (isPositionRestraint(kind) || places_[set] < 0) {
        places_[set] = static_cast<int>(table.parameters.size());
        table.parameters.push_back(sets_[set].ends[0]);
        table.ends.push_back(sets_[set].ends);
    }
    return places_[set];
}

}  // namespace wavemd::io::tpr
