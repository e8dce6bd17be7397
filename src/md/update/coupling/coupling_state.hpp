#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "md/model/settings.hpp"

// The plain data of temperature and pressure coupling and of motion removal. `Real` is the precision of the atoms.
// Whatever a checkpoint holds in that precision is kept in it here too, so that a restart loses nothing.
namespace wavemd::md {

inline constexpr int longestChain = 16;

struct CouplingParameters {
    Integrator integrator;
    Thermostat thermostat;
    Barostat barostat;
    PressureGeometry geometry;
    MotionRemoval motionRemoval;
    int chainLength;
    int periodicAxes;
    int motionAxes;    // between walls, motion along z stays
    bool hasPressure;  // a box that is open along z has none
    std::int64_t seed;
    double startTime, timeStep;
    double thermostatPeriod, barostatPeriod, motionPeriod;  // ps
    double barostatTime;                                    // tau-p
    double ensembleTemperature;                             // below 0: that of the first bath
    double cutOff;
    Tensor pressure, compressibility;
    bool deforms;
    Tensor deformation, boxAtStepZero;
    double totalMass;
};

/// v <- keep v + gain (dt F / m - drag v), and then under sd: v <- friction v + noise xi / sqrt(m).
template <class Real>
struct alignas(4 * sizeof(Real)) VelocityFactors {
    Real keep = 1, gain = 1, friction = 1, noise = 0;
};

/// A temperature group and its thermostat.
template <class Real>
struct HeatBath {
    VelocityFactors<Real> factors;
    Real chainScale = 1;  // the factor on the velocities that ends a period of a Nose-Hoover chain

    double degreesOfFreedom = 0;
    double couplingTime = 0;
    double referenceTemperature = 0;
    double massTemperature = 0;  // the temperature that sets the Nose-Hoover masses
    Annealing annealing = Annealing::none;
    int firstPoint = 0, pointCount = 0;

    Mat3<Real> kinetic, previousKinetic;  // 1/2 sum m v (x) v, of the last two measurements
    double temperature = 0;               // as last observed
    double lambda = 1;
    double integral = 0;
    std::array<double, longestChain> xi{}, xiRate{};
};

/// The motion of a group as a rigid body.
template <class Real>
struct BulkMotion {
    double mass = 0;
    int atoms = 0;  // with a mass
    Vec3<Real> velocity, centre, spin;
};

/// What is known of a step once its update is done.
struct Observation {
    Tensor box, virial, pressure;
    double kinetic = 0;
    double couplingEnergy = 0;                  // what the conserved energy has on top of the total
    double squaredDeviation = 0;                // as in MeasureIndex
    double massSlope = 0, constraintSlope = 0;  // dH/dlambda
    double cosineAmplitude = 0;
};

template <class Real>
struct CouplingState {
    Mat3<Real> box, relativeBox, boxVelocity, previousPressure;
    double barostatIntegral = 0;
    Mat3<Real> drag;                            // Parrinello-Rahman's, on the velocities of this step
    Mat3<Real> strain;                          // x <- x + x strain
    Mat3<Real> velocityStrain;                  // v <- v + v velocityStrain
    Real massSlope = 0, previousMassSlope = 0;  // dEkin/dlambda, with HeatBath::kinetic
    Real cosineMomentum = 0;                    // as in RunState
    Observation observed;
};

/// The jobs of one visit to the coupling, in their order.
struct CouplingPlan {
    std::int64_t step = 0;
    bool reducesBox = false;
    bool takesKinetic = false;
    bool fitsFlow = false;  // with `takesKinetic`: the flow of cos-acceleration gets a new amplitude
    bool removesMotion = false;
    bool correctsPositions = false;  // for the drift that the removed motion has caused
    bool endsChainPeriod = false;    // md-vv with Nose-Hoover
    bool setsFactors = false;        // for the coming update; they do nothing unless one of the next two is set
    bool thermostat = false;
    bool dragsAtoms = false;
    bool acceleratesBox = false;  // by the pressure that was kept last: before the drag, or else after keeping it
    bool observes = false;
    bool measuresConstraints = false;
    bool keepsPressure = false;
    bool scalesBox = false;
    bool deformsBox = false;
    bool padding = false;  // a gpu::Replay compares every byte

    bool changesAtoms() const { return removesMotion || endsChainPeriod || scalesBox; }
    bool any() const { return reducesBox || takesKinetic || setsFactors || observes || deformsBox || changesAtoms(); }
};
static_assert(std::has_unique_object_representations_v<CouplingPlan>);

/// Where each sum over atoms or constraints stands. Symmetric tensors are xx, yy, zz, xy, xz, yz.
struct MeasureIndex {
    int baths;

    static constexpr int constraintVirial = 0;  // nine, by rows, as leap-frog defines it
    static constexpr int constraintSlope = 9;   // dH/dlambda, likewise
    static constexpr int massSlope = 10;
    static constexpr int squaredDeviation = 11;
    static constexpr float perDeviation = 1e4F;  // lifts the squares above the resolution of a fixed-point sum
    static constexpr int flow = 12;  // the momentum on top of the flow, then the sum of 2 m vx cos(2 pi z / height)
    static constexpr int kinetic(int bath) { return 16 + 6 * bath; }
    constexpr int momentum(int group) const { return kinetic(baths) + 15 * group; }
    /// Sums of m x, of m x cross v, and of m x (x) x.
    constexpr int moments(int group) const { return momentum(group) + 3; }
};

}  // namespace wavemd::md
