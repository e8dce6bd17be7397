#include "support/device_forces.hpp"

#include "support/comparisons.hpp"

namespace wavemd::test {

void scrambleSlots(gpu::Stream& stream, const md::Atoms& atoms) {
    const md::AtomsView& view = atoms.view();
    std::vector<Float4> xq = gpu::toHost(stream, view.xq);
    std::vector<int> atomOfSlot = gpu::toHost(stream, view.atomOfSlot);
    const std::size_t last = xq.size() - 2;  // the very last slot pads the pair list
    for (std::size_t slot = 0; slot < last - slot; slot += 3) {
        std::swap(xq[slot], xq[last - slot]);
        std::swap(atomOfSlot[slot], atomOfSlot[last - slot]);
    }
    std::vector<int> slotOfAtom(atoms.count());
    for (int slot = 0; slot < std::ssize(atomOfSlot); ++slot) {
        if (atomOfSlot[slot] >= 0) slotOfAtom[atomOfSlot[slot]] = slot;
    }
    gpu::upload(stream, xq, view.xq);
    gpu::upload(stream, atomOfSlot, view.atomOfSlot);
    gpu::upload(stream, slotOfAtom, view.slotOfAtom);
}

void wrapAtoms(md::System& system) {
    const auto box = md::Box<float>::from(system.start.box.as<float>(), system.settings.periodicAxes);
    for (Float3& x : system.start.x) x = box.wrapped(x);
}

md::ForceResult referenceForces(const md::System& system, const md::ForceParts& parts) {
    const md::Settings& settings = system.settings;
    const double time = settings.startTime + settings.timeStep * static_cast<double>(settings.firstStep);
    return md::ReferenceForces(system).compute(md::inDouble(system.start.x), system.start.box, time, parts);
}

testing::AssertionResult within(const md::ForceResult& got, const md::ForceResult& expected,
                                const ForceBounds& bounds) {
    if (auto same = within(got.forces, expected.forces, bounds.force); !same) return same << " (forces)";
    if (auto same = within(got.virial, expected.virial, bounds.virial); !same) return same << " (virial)";
    if (got.groupPairEnergies.size() != expected.groupPairEnergies.size()) {
        return testing::AssertionFailure() << "the number of group pairs differs";
    }
    const auto energiesOf = [](const md::ForceResult& result) {
        std::vector<double> all(result.energies.begin(), result.energies.end());
        for (const auto& pair : result.groupPairEnergies) all.insert(all.end(), pair.begin(), pair.end());
        return all;
    };
    const std::vector<double> a = energiesOf(got);
    const std::vector<double> b = energiesOf(expected);
    for (std::size_t k = 0; k < a.size(); ++k) {
        if (std::abs(a[k] - b[k]) <= bounds.energy) continue;
        return testing::AssertionFailure()
               << "energy " << k << " is " << a[k] << ", expected " << b[k] << " within " << bounds.energy;
    }
    return testing::AssertionSuccess();
}

}  // namespace wavemd::test
