#include "io/tpr/source.hpp"
#include "pull/records.hpp"

namespace wavemd::io::tpr {
namespace {

awh::DimensionSettings readAwhDimension(Source& source, const std::string& prefix) {
    awh::DimensionSettings dimension{
        .isLambda = source.choice<bool>(prefix + "coord-provider", {{"pull", false}, {"fep-lambda", true}}),
        .coordinate = source.in.integer(),
        .start = source.float64(prefix + "start"),
        .end = source.float64(prefix + "end"),
        .period = source.float64(prefix + "period"),
        .forceConstant = source.float64(prefix + "force-constant"),
        .diffusion = source.float64(prefix + "diffusion"),
        .initial = source.float64(prefix + "initial-value"),
        .coverDiameter = source.float64(prefix + "cover-diameter")};
    source.record(prefix + "coord-index", dimension.coordinate + 1.);
    source.input.system.settings.alchemy.steered |= dimension.isLambda;
    // Older files have it in radians.
    if (!source.has(Version::tholeFactorRemoved) && dimension.coverDiameter != 0 && !dimension.isLambda) {
        const auto& pulling = source.input.pull;
        source.in.require(
            pulling && dimension.coordinate >= 0 && dimension.coordinate < std::ssize(pulling->coordinates),
            "a coordinate of AWH");
        if (pull::isAngle(pulling->coordinates[dimension.coordinate].geometry))
            source.refuse(prefix + "cover-diameter of an angle, from GROMACS 2021 or older");
    }
    return dimension;
}

awh::BiasSettings readAwhBias(Source& source, const std::string& prefix) {
    using enum awh::Target;
    awh::BiasSettings bias;
    bias.target = source.choice<awh::Target>(
        prefix + "target",
        {{"constant", constant}, {"cutoff", cutOff}, {"boltzmann", boltzmann}, {"local-boltzmann", localBoltzmann}});
    bias.betaScaling = source.float64(prefix + "target-beta-scaling");
    bias.cutOff = source.float64(prefix + "target-cutoff");
    bias.growsLinearly = source.choice<bool>(prefix + "growth", {{"exp-linear", false}, {"linear", true}});
    if (source.has(Version::awhGrowthFactor)) bias.growthFactor = source.float64(prefix + "growth-factor");
    bias.hasUserData = source.choice<bool>(prefix + "user-data", {{"no", false}, {"yes", true}});
    if (source.has(Version::awhMetricScaling)) {
        bias.scalesByMetric = source.boolean(prefix + "target-metric-scaling");
        bias.metricLimit = source.float64(prefix + "target-metric-scaling-limit");
    }
    bias.initialError = source.float64(prefix + "error-init");
    const int dimensions = source.natural(prefix + "ndim");
    bias.shareGroup = source.natural(prefix + "share-group");
    bias.equilibrates = source.boolean(prefix + "equilibrate-histogram");
    if (source.has(Version::awhHistogramTolerance))
        bias.histogramTolerance = source.float64(prefix + "histogram-tolerance");
    for (int d = 1; d <= dimensions; ++d)
        bias.dimensions.push_back(readAwhDimension(source, prefix + "dim" + std::to_string(d) + "-"));
    return bias;
}

}  // namespace

void readAwh(Source& source) {
    awh::Settings& settings = source.input.awh.emplace();
    source.input.system.settings.adaptsBias = true;
    const int biases = source.natural("awh-nbias");
    settings.outputInterval = source.natural("awh-nstout");
    settings.seed = source.integer64("awh-seed");
    settings.sampleInterval = source.natural("awh-nstsample");
    settings.samplesPerUpdate = source.natural("awh-nsamples-update");
    settings.convolved = source.choice<bool>("awh-potential", {{"convolved", true}, {"umbrella", false}});
    settings.shared = source.boolean("awh-share-multisim");
    for (int k = 1; k <= biases; ++k) settings.biases.push_back(readAwhBias(source, "awh" + std::to_string(k) + "-"));
}

}  // namespace wavemd::io::tpr
