#pragma once

#include <initializer_list>
#include <optional>
#include <string>

#include "io/tpr.hpp"
#include "io/xdr.hpp"

// What the parts of the .tpr reader share.
namespace wavemd::io::tpr {

/// The format versions that changed something since GROMACS 5.1.
enum class Version {
    oldest = 103,
    swapLayerOffset = 104,
    severalIonTypes = 105,
    adaptiveResolutionRemoved = 106,
    pullGroupCount = 107,
    twinRangeRemoved = 108,
    onePullCentreSwitch = 109,
    moduleTree = 111,
    awh = 112,
    implicitSolventRemoved = 113,
    pullPreviousCentre = 114,
    pullAverages = 116,
    internalParameters = 117,
    site2Fd = 118,
    packedBody = 119,
    exclusionGroup = 120,
    site1 = 121,
    multipleTimeSteps = 122,
    accelerationRemoved = 123,
    pullExpression = 124,
    gapsysSoftCore = 125,
    accelerationRestored = 126,
    tholeFactorRemoved = 127,
    atomTypesRemoved = 128,
    ensembleTemperature = 129,
    awhGrowthFactor = 130,
    deformationAsFlow = 130,
    massRepartitioning = 131,
    awhMetricScaling = 132,
    pressureTolerance = 133,
    martiniStateB = 134,
    severalRestraintCentres = 135,
    histogramCounts = 136,
    neuralNetworkTerm = 137,
    awhHistogramTolerance = 138,
    newest = 138,
};

/// One value of an .mdp option, and what it means in the plain data. With no meaning, it is unsupported.
template <class Enum>
struct Choice {
    const char* name = nullptr;
    std::optional<Enum> meaning;
};

/// A .tpr being read. The methods that take a name check the value and list it among the input's parameters.
class Source {
public:
    Source(XdrReader& reader, Version version, RunInput& result) : in(reader), input(result), version_(version) {}

    bool has(Version change) const { return version_ >= change; }

    void record(const std::string& name, const std::string& value);
    void record(const std::string& name, double value);
    void refuse(const std::string& what);

    int integer(const std::string& name);
    std::int64_t integer64(const std::string& name);
    /// An integer that is not negative.
    int natural(const std::string& name);
    double real(const std::string& name);
    double float64(const std::string& name);
    bool boolean(const std::string& name);
    Double3 vector(const std::string& name);
    Tensor tensor(const std::string& name);
    /// A switch for a feature that wavemd lacks.
    bool unsupportedSwitch(const std::string& name);

    template <class Enum>
    Enum choice(const std::string& name, std::initializer_list<Choice<Enum>> choices) {
        const Choice<Enum>& chosen = choices.begin()[in.index(choices.size(), name.c_str())];
        record(name, chosen.name);
        if (!chosen.meaning) refuse(name + " = " + chosen.name);
        return chosen.meaning.value_or(Enum{});
    }

    XdrReader& in;
    RunInput& input;

private:
    double finite(const std::string& name, double value);

    Version version_;
};

/// The sections of the file. Each fills its part of `source.input`.
void readTopology(Source& source, int atomCount);
void readSettings(Source& source);
void readPull(Source& source);
void readAwh(Source& source);
void readAlchemy(Source& source);
/// Once all is read and checked: drops state B if the run has no use for it, and otherwise sets the stand-in.
void settleEndStates(RunInput& input);

/// The settings of features that wavemd lacks. Each refuses its feature if it is on, and steps over its data.
void passTwinRange(Source& source, double listRadius);
void passImplicitSolvent(Source& source);
void passAdaptiveResolution(Source& source);
void passRotation(Source& source);
void passInteractiveMd(Source& source);
void passIonSwapping(Source& source);
void passQuantumMechanics(Source& source);

/// Checks that the sections agree with each other, and that the engine can rely on their values.
void checkConsistency(const Source& source);

}  // namespace wavemd::io::tpr
