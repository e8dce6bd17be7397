#include "md/model/built_in.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "md/model/units.hpp"

namespace wavemd::md {
namespace {

/// The distributions are written out, since those of the standard library differ between implementations.
class Dice {
public:
    explicit Dice(std::uint64_t seed) : engine_(seed) {}

    double between(double low, double high) {
        return low + (high - low) * static_cast<double>(engine_() >> 11U) * 0x1p-53;
    }
    double normal() {
        const double radius = std::sqrt(-2 * std::log(1 - between(0, 1)));
        return radius * std::cos(between(0, 2 * std::numbers::pi));
    }
    Double3 normalVector() { return {normal(), normal(), normal()}; }
    Tensor rotation() {
        const Double3 first = normalVector();
        const Double3 second = cross(first, normalVector());
        const Double3 third = cross(first, second);
        return {first / norm(first), second / norm(second), third / norm(third)};
    }

private:
    std::mt19937_64 engine_;
};

struct AtomRecipe {
    const char* name;
    int atomicNumber;
    double mass, charge;
    int ljType;
    Double3 position;
};

struct SigmaEpsilon {
    double sigma, epsilon;
};

struct Recipe {
    const char* name;
    double density;  // molecules/nm^3
    std::vector<SigmaEpsilon> ljTypes;
    std::vector<AtomRecipe> atoms;
    int constraints = 0;
};

void addLjTable(Topology& topology, const std::vector<SigmaEpsilon>& types) {
    topology.ljTypeCount = static_cast<int>(types.size());
    for (const SigmaEpsilon& a : types) {
        for (const SigmaEpsilon& b : types) {
            const double sigma6 = std::pow((a.sigma + b.sigma) / 2, 6);
            const double c6 = 4 * std::sqrt(a.epsilon * b.epsilon) * sigma6;
            topology.ljTable.push_back({c6, c6 * sigma6});
        }
    }
}

/// Atoms up to three places apart in a molecule are excluded.
void addMolecules(Topology& topology, const Recipe& recipe, int molecules) {
    const int size = static_cast<int>(recipe.atoms.size());
    topology.title = recipe.name;
    topology.moleculeBlocks = {{recipe.name, 0, size, molecules}};
    for (const AtomRecipe& atom : recipe.atoms) topology.names.emplace_back(atom.name);
    topology.names.emplace_back(recipe.name);
    topology.exclusions.starts = {0};
    for (int atom = 0; atom < size * molecules; ++atom) {
        const int place = atom % size;
        const AtomRecipe& from = recipe.atoms[place];
        topology.masses.push_back(static_cast<float>(from.mass));
        topology.charges.push_back(static_cast<float>(from.charge));
        topology.ljTypes.push_back(from.ljType);
        topology.particleKinds.push_back(from.mass > 0 ? ParticleKind::atom : ParticleKind::virtualSite);
        topology.labels.push_back({place, size, atom / size + 1, static_cast<std::uint8_t>(from.atomicNumber)});
        for (int other = std::max(place - 3, 0); other < std::min(place + 4, size); ++other) {
            if (other != place) topology.exclusions.partners.push_back(atom - place + other);
        }
        topology.exclusions.starts.push_back(static_cast<int>(topology.exclusions.partners.size()));
    }
}

/// Puts molecules on the sites of a lattice, each in the best of a few random orientations.
class Lattice {
public:
    Lattice(System& system, const Recipe& recipe, int molecules) : system_(&system), recipe_(&recipe) {
        const Tensor& box = system.start.box;
        while (sites_.x * sites_.y * sites_.z < molecules) {
            int widest = 0;
            for (int axis = 1; axis < 3; ++axis) {
                if (norm(box[axis]) / (sites_[axis] + 1) > norm(box[widest]) / (sites_[widest] + 1)) widest = axis;
            }
            ++sites_[widest];
        }
        firstAtomAt_.assign(static_cast<std::size_t>(sites_.x) * sites_.y * sites_.z, -1);
    }

    void fill(int molecules, Dice& dice) {
        for (int molecule = 0; molecule < molecules; ++molecule) {
            const int index = static_cast<int>(molecule * firstAtomAt_.size() / molecules);
            const Int3 site{index % sites_.x, index / sites_.x % sites_.y, index / (sites_.x * sites_.y)};
            const std::vector<Double3> pose = bestPose(site, dice);
            firstAtomAt_[index] = static_cast<int>(system_->start.x.size());
            for (const Double3& x : pose) system_->start.x.push_back(x.as<float>());
        }
    }

private:
    std::vector<Double3> bestPose(const Int3& site, Dice& dice) const {
        constexpr int trials = 8;
        constexpr double jitter = 0.01;  // nm
        const Double3 centre =
            Double3{(site.x + 0.5) / sites_.x, (site.y + 0.5) / sites_.y, (site.z + 0.5) / sites_.z} *
            system_->start.box;
        const std::vector<Neighbour> neighbours = placedAround(site);
        std::vector<Double3> best;
        double least = std::numeric_limits<double>::infinity();
        for (int trial = 0; trial < trials; ++trial) {
            const Tensor rotation = dice.rotation();
            const Double3 origin = centre + dice.normalVector() * jitter;
            std::vector<Double3> pose;
            for (const AtomRecipe& atom : recipe_->atoms) pose.push_back(origin + atom.position * rotation);
            if (const double cost = strain(pose, neighbours); cost < least) {
                least = cost;
                best = pose;
            }
        }
        return best;
    }

    struct Neighbour {
        Double3 position;
        const AtomRecipe* atom;
    };

    std::vector<Neighbour> placedAround(const Int3& site) const {
        std::vector<Neighbour> neighbours;
        for (int step = 0; step < 27; ++step) {
            Int3 at = site + Int3{step % 3 - 1, step / 3 % 3 - 1, step / 9 - 1};
            Double3 shift;
            for (int axis = 0; axis < 3; ++axis) {
                const int image = (at[axis] + sites_[axis]) / sites_[axis] - 1;
                at[axis] -= image * sites_[axis];
                shift += system_->start.box[axis] * image;
            }
            int atom = firstAtomAt_[at.x + sites_.x * (at.y + sites_.y * at.z)];
            if (atom < 0) continue;
            for (const AtomRecipe& from : recipe_->atoms) {
                neighbours.push_back({system_->start.x[atom++].as<double>() + shift, &from});
            }
        }
        return neighbours;
    }

    /// The repulsion and the Coulomb energy with the neighbours.
    double strain(const std::vector<Double3>& pose, const std::vector<Neighbour>& neighbours) const {
        double energy = 0;
        for (std::size_t i = 0; i < pose.size(); ++i) {
            const AtomRecipe& atom = recipe_->atoms[i];
            for (const Neighbour& other : neighbours) {
                const double invR2 = 1 / norm2(pose[i] - other.position);
                const double invR6 = invR2 * invR2 * invR2;
                energy += system_->topology.lj(atom.ljType, other.atom->ljType).c12 * invR6 * invR6 +
                          coulombConstant * atom.charge * other.atom->charge * std::sqrt(invR2);
            }
        }
        return energy;
    }

    System* system_;
    const Recipe* recipe_;
    Int3 sites_{1, 1, 1};
    std::vector<int> firstAtomAt_;
};

void addVelocities(System& system, double temperature, Dice& dice) {
    const std::vector<float>& masses = system.topology.masses;
    Double3 momentum;
    double totalMass = 0;
    for (const double mass : masses) {
        const Double3 v = dice.normalVector() * (mass > 0 ? std::sqrt(boltzmann * temperature / mass) : 0);
        system.start.v.push_back(v.as<float>());
        momentum += v * mass;
        totalMass += mass;
    }
    for (std::size_t atom = 0; atom < masses.size(); ++atom) {
        if (masses[atom] > 0) system.start.v[atom] -= (momentum / totalMass).as<float>();
    }
}

System makeLiquid(const Recipe& recipe, const BuiltInOptions& options) {
    System system;
    Dice dice(options.seed);
    addLjTable(system.topology, recipe.ljTypes);
    addMolecules(system.topology, recipe, options.molecules);
    const double scale = std::cbrt(options.molecules / recipe.density / determinant(options.box));
    system.start.box = (options.box * (options.keepBoxSize ? 1 : scale)).as<float>().as<double>();
    Lattice(system, recipe, options.molecules).fill(options.molecules, dice);
    addVelocities(system, options.temperature, dice);

    const Tensor& box = system.start.box;
    system.start.relativeBox = box * (1 / box.x.x);
    system.start.relativeBox.x.x = 0;
    const auto massive = std::ranges::count_if(system.topology.masses, [](float mass) { return mass > 0; });
    const double freedom = 3. * static_cast<double>(massive) - recipe.constraints * options.molecules - 3;
    system.settings.thermostat.groups = {{freedom, 0.1, options.temperature}};
    system.settings.timeStep = 0.002;
    const Tensor normals = transposed(inverse(box));
    setCutOff(system, std::min(options.cutOff, 0.42 / std::max({norm(normals.x), norm(normals.y), norm(normals.z)})));
    return system;
}

/// Gives every molecule one interaction among the atoms at `places`.
void addToEach(Topology& topology, InteractionKind kind, const std::vector<int>& places,
               const InteractionParameters& parameters) {
    InteractionList& list = topology.interactions[kind];
    for (int first = 0; first < topology.atomCount(); first += topology.moleculeBlocks[0].atomsPerMolecule) {
        list.entries.push_back(static_cast<int>(list.parameters.size()));
        for (const int place : places) list.entries.push_back(first + place);
    }
    list.parameters.push_back(parameters);
}

/// A helix with bonds of 0.15 nm, angles near 110 degrees and dihedrals near 90, where no potential is singular.
Recipe chainRecipe() {
    constexpr std::array<double, atomsPerChain> charges{0.25, -0.375, 0.125, 0.25, -0.5, 0, 0.5, -0.25};
    Recipe recipe{"CHN", 2.5, {{0.25, 0.4}, {0.28, 0.25}, {0.22, 0.6}}, {}};
    for (int i = 0; i < atomsPerChain; ++i) {
        const double turn = 1.91 * i;
        const Double3 position{0.0645 * std::cos(turn), 0.0645 * std::sin(turn), 0.107 * (i - 3.5)};
        recipe.atoms.push_back({"C", 6, 12.011 + i % 3, charges[i], i % 3, position});
    }
    return recipe;
}

/// V = 3 cos(phi) + 2 sin(phi + 2 psi)
CmapGrid wavyCmap() {
    CmapGrid grid{24, {}};
    for (int point = 0; point < grid.size * grid.size; ++point) {
        const int row = point / grid.size;
        const double phi = (2. * row / grid.size - 1) * std::numbers::pi;
        const double mixed = phi + 2 * (2. * (point % grid.size) / grid.size - 1) * std::numbers::pi;
        grid.values.insert(
            grid.values.end(),
            {3 * std::cos(phi) + 2 * std::sin(mixed), (2 * std::cos(mixed) - 3 * std::sin(phi)) * radiansPerDegree,
             4 * std::cos(mixed) * radiansPerDegree, -4 * std::sin(mixed) * radiansPerDegree * radiansPerDegree});
    }
    return grid;
}

void addChainInteractions(Topology& topology) {
    using enum InteractionKind;
    const auto add = [&](InteractionKind kind, const std::vector<int>& places, const InteractionParameters& values) {
        addToEach(topology, kind, places, values);
    };
    for (const int i : {0, 1, 2, 6}) add(bond, {i, i + 1}, {0.148 + 0.001 * i, 2e5});
    add(gromosBond, {3, 4}, {0.153 * 0.153, 7e6});
    add(morseBond, {4, 5}, {0.152, 400, 16});
    add(harmonicPotential, {5, 6}, {0.147, 2e5});
    add(restraintBond, {0, 7}, {0.74, 0.75, 0.76, 300});
    for (const int i : {0, 5}) add(angle, {i + 2, i + 1, i}, {108. + i, 400});
    for (const int i : {1, 4}) add(ureyBradley, {i, i + 1, i + 2}, {112, 350, 0.24, 9000});
    add(gromosAngle, {2, 3, 4}, {-0.3, 500});
    add(restrictedAngle, {3, 4, 5}, {115, 300});
    add(properDihedral, {0, 1, 2, 3}, {0, 2.5, 3});
    add(properDihedral, {3, 2, 1, 0}, {35, 1.5, 1});
    add(properDihedral, {1, 2, 3, 4}, {-70, 0.5, 7});
    add(ryckaertBellemans, {1, 2, 3, 4}, {9.28, 12.16, -13.12, -3.06, 26.24, -31.5});
    add(fourierDihedral, {2, 3, 4, 5}, {2.9, -1.5, 0.2, -1.7});
    add(restrictedTorsion, {3, 4, 5, 6}, {80, 30});
    add(bendingTorsion, {4, 5, 6, 7}, {1.5, 2.4, -2.2, 0.7, 1.1, -0.4});
    add(improperDihedral, {4, 5, 6, 7}, {85, 60});
    add(periodicImproper, {0, 2, 1, 3}, {180, 4.6, 2});
    topology.cmaps = {wavyCmap()};
    add(cmap, {1, 2, 3, 4, 5}, {0});
    topology.pairChargeScale = 0.8333;
    for (const int i : {0, 1, 2, 3}) add(pair, {i, i + 3}, {1e-3, 4e-7 + 1e-7 * i});
    add(pairWithCharges, {4, 7}, {0.5, 0.3, -0.2, 1e-3, 5e-7});
    add(angleRestraint, {0, 1, 6, 7}, {40, 5, 2});
    add(angleRestraintZ, {2, 5}, {30, 2, 1});
    add(dihedralRestraint, {0, 1, 2, 3}, {60, 10, 20});
}

void addChainRestraints(System& system, std::uint64_t seed) {
    constexpr int shapes = 8;
    Dice dice(~seed);
    InteractionLists& lists = system.topology.interactions;
    const auto near = [&](int atom) { return system.start.x[atom].as<double>() + dice.normalVector() * 0.04; };
    for (int chain = 0; chain < system.topology.moleculeBlocks[0].molecules; ++chain) {
        const int first = chain * atomsPerChain;
        const Double3 anchor = near(first);
        lists[InteractionKind::positionRestraint].add({first}, {anchor.x, anchor.y, anchor.z, 1000, 500, 200});
        const Double3 centre = near(first + 7);
        const double radius = chain % 3 == 0 ? -0.08 : 0.02;
        lists[InteractionKind::flatBottomRestraint].add(
            {first + 7}, {centre.x, centre.y, centre.z, radius, 800, 1. + chain % shapes});
    }
}

bool hasOnlySmallFactors(int size) {
    for (const int factor : {2, 3, 5, 7}) {
        while (size % factor == 0) size /= factor;
    }
    return size == 1;
}

}  // namespace

Tensor randomBoxShape(std::uint64_t seed) {
    Dice dice(seed);
    const Double3 sides{dice.between(0.9, 1.2), dice.between(0.9, 1.2), dice.between(0.9, 1.2)};
    const auto skew = [&](double side) { return side * dice.between(-0.5, 0.5); };
    return {{sides.x, 0, 0}, {skew(sides.x), sides.y, 0}, {skew(sides.x), skew(sides.y), sides.z}};
}

System makeArgon(const BuiltInOptions& options) {
    return makeLiquid({"AR", 20, {{0.3405, 0.996}}, {{"AR", 18, 39.948, 0, 0, {}}}}, options);
}

System makeWater(const BuiltInOptions& options, WaterModel model) {
    constexpr double bondLength = 0.09572;
    constexpr double bondAngle = 104.52;
    constexpr double siteWeight = 0.128012065;
    const bool fourSite = model == WaterModel::fourSite;
    const double charge = fourSite ? 0.52 : 0.417;
    const double across = bondLength * std::sin(bondAngle / 2 * radiansPerDegree);
    const double along = bondLength * std::cos(bondAngle / 2 * radiansPerDegree);
    Recipe recipe{"SOL",
                  33,
                  {fourSite ? SigmaEpsilon{0.315365, 0.64852} : SigmaEpsilon{0.315061, 0.636386}, {0, 0}},
                  {{"OW", 8, 15.9994, fourSite ? 0 : -2 * charge, 0, {}},
                   {"HW1", 1, 1.008, charge, 1, {across, along, 0}},
                   {"HW2", 1, 1.008, charge, 1, {-across, along, 0}}},
                  model == WaterModel::flexible ? 0 : 3};
    if (fourSite) recipe.atoms.push_back({"MW", 0, 0, -2 * charge, 1, {0, 2 * siteWeight * along, 0}});

    System system = makeLiquid(recipe, options);
    system.settings.coulomb.kind = CoulombKind::pme;
    if (model == WaterModel::flexible) {
        system.settings.timeStep = 0.0005;
        for (const int h : {1, 2}) addToEach(system.topology, InteractionKind::bond, {0, h}, {bondLength, 502416});
        addToEach(system.topology, InteractionKind::angle, {1, 0, 2}, {bondAngle, 628.02});
    } else {
        addToEach(system.topology, InteractionKind::settle, {0, 1, 2}, {bondLength, 2 * across});
    }
    if (fourSite) addToEach(system.topology, InteractionKind::site3, {3, 0, 1, 2}, {siteWeight, siteWeight});
    return system;
}

System makeChains(const BuiltInOptions& options) {
    System system = makeLiquid(chainRecipe(), options);
    system.settings.coulomb.kind = CoulombKind::pme;
    system.settings.timeStep = 0.0005;
    Dice dice(options.seed + 1);
    for (Float3& x : system.start.x) x += (dice.normalVector() * 0.003).as<float>();
    addChainInteractions(system.topology);
    addChainRestraints(system, options.seed);
    return system;
}

void setCutOff(System& system, double cutOff) {
    Settings& settings = system.settings;
    settings.coulomb.cutOff = settings.vdw.cutOff = settings.pairList.radius = cutOff;
    for (int axis = 0; axis < 3; ++axis) {
        int& size = settings.pme.grid[axis];
        size = std::max(static_cast<int>(std::ceil(norm(system.start.box[axis]) / settings.pme.spacing)),
                        2 * settings.pme.order);
        while (!hasOnlySmallFactors(size)) ++size;
    }
}

}  // namespace wavemd::md
