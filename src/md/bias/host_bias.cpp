#include "md/bias/host_bias.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "gpu/launch.hpp"

namespace wavemd::md {

const HostPotential::Needs& HostBias::needs(std::int64_t step, bool records, bool saves) {
    if (std::exchange(prepared_, true)) return needs_;
    needs_ = potential_.prepare(step, records, saves);
    if (needs_.energy) {
        needs_.atoms = atoms();
    }
    return needs_;
}

std::vector<int> HostBias::atoms() const {
    std::vector<int> all(frame_.x.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
}

bool HostBias::announce(std::int64_t step, bool saves) { return needs(step, true, saves).energy; }

template <class Add>
BiasTotals HostBias::calculate(const Add& add) {
    prepared_ = false;
    const std::vector<Double3> forcesBefore = needs_.energy ? frame_.forces : std::vector<Double3>{};
    const Tensor virialBefore = frame_.virial;
    const double energy = potential_.calculate(frame_);
    for (std::size_t k = 0; k < needs_.atoms.size(); ++k)
        add(k, std::exchange(frame_.forces[needs_.atoms[k]], {}) - (needs_.energy ? forcesBefore[k] : Double3{}));
    return {energy, std::exchange(frame_.virial, {}) - virialBefore};
}

class HostBias::OnDevice final : public DeviceBias {
public:
    OnDevice(HostBias& bias, gpu::Stream& stream, const AtomsView& atoms)
        : bias_(bias),
          atoms_(atoms),
          list_(stream.device(), atoms.slotOfAtom.size()),
          vectors_(stream.device(), list_.size()),
          vectorsOnHost_(stream.device(), list_.size()),
          cell_(stream.device(), 1),
          arrival_(stream.device()),
          own_(stream, gpu::Priority::high) {}

    void start(gpu::Stream& stream, const BiasPlan& plan) override {
        hasTotals_ = plan.totals;
        const std::vector<int>& wanted = bias_.needs(plan.step, plan.record).atoms;
        if (bias_.needs_.energy && !plan.seesAllForces)
            throw Error("wavemd does not support PLUMED's ENERGY on several ranks.");
        own_.waitFor(stream);
        if (wanted != listed_) {
            listed_ = wanted;
            gpu::upload(own_, listed_, list());
        }
        fetch(own_, false);
        gpu::download(own_, atoms_.cell, cell_.span());
        own_.record(arrival_);
    }

    void join(gpu::Stream& stream) override {
        HostPotential::Frame& frame = bias_.frame_;
        arrival_.wait();
        frame.box = cell_.span()[0].box.vectors.as<double>();
        for (std::size_t k = 0; k < listed_.size(); ++k) frame.x[listed_[k]] = onHost()[k].as<double>();
        if (bias_.needs_.energy) fetchForcesAndTotals(stream);
        const BiasTotals totals =
            bias_.calculate([&](std::size_t k, const Double3& force) { onHost()[k] = force.as<float>(); });
        stream.waitFor(own_);
        if (listed_.empty() && !hasTotals_) return;
        gpu::upload(stream, onHost(), vectors());
        gpu::launch(stream, gpu::items(std::max<std::size_t>(listed_.size(), 1)),
                    AddHostForces{atoms_, list(), vectors(), hasTotals_, hasTotals_ ? totals : BiasTotals{}});
    }

private:
    gpu::DeviceSpan<int> list() { return list_.span().subspan(0, listed_.size()); }
    gpu::DeviceSpan<Float3> vectors() { return vectors_.span().subspan(0, listed_.size()); }
    std::span<Float3> onHost() const { return vectorsOnHost_.span().first(listed_.size()); }

    void fetch(gpu::Stream& stream, bool forces) {
        gpu::launch(stream, gpu::items(listed_.size()), FetchAtoms{atoms_, list(), vectors(), forces});
        gpu::download(stream, vectors(), onHost());
    }

    void fetchForcesAndTotals(gpu::Stream& stream) {
        HostPotential::Frame& frame = bias_.frame_;
        fetch(stream, true);
        const std::vector<gpu::Sum> totals = gpu::toHost(stream, atoms_.totals);
        std::ranges::transform(onHost(), frame.forces.begin(), &Float3::as<double>);
        frame.energy = 0;
        for (int term = 0; term < energyTermCount; ++term) frame.energy += totals[term].value();
        for (int k = 0; k < 9; ++k) frame.virial[k / 3][k % 3] = totals[TotalIndex::virial(0, k)].value();
    }

    HostBias& bias_;
    AtomsView atoms_;
    std::vector<int> listed_;
    bool hasTotals_ = false;
    gpu::DeviceBuffer<int> list_;
    gpu::DeviceBuffer<Float3> vectors_;
    gpu::PinnedBuffer<Float3> vectorsOnHost_;
    gpu::PinnedBuffer<Cell> cell_;
    gpu::Event arrival_;
    gpu::Stream own_;
};

class HostBias::OnReference final : public ReferenceBias {
public:
    explicit OnReference(HostBias& bias) : bias_(bias) {}

    BiasTotals addForces(std::int64_t step, const BiasPlan& plan, const Box<double>& box, std::span<const Double3> x,
                         std::span<Double3> forces) override {
        const HostPotential::Needs& needs = bias_.needs(step, plan.record);
        HostPotential::Frame& frame = bias_.frame_;
        frame.box = box.vectors;
        for (const int atom : needs.atoms) frame.x[atom] = x[atom];
        if (needs.energy) {
            std::ranges::copy(forces, frame.forces.begin());
            frame.energy = plan.soFar.energy;
            frame.virial = plan.soFar.virial;
        }
        return bias_.calculate([&](std::size_t k, const Double3& force) { forces[needs.atoms[k]] += force; });
    }

private:
    HostBias& bias_;
};

HostBias::HostBias(HostPotential& potential, int atomCount)
    : potential_(potential), frame_{.x = std::vector<Double3>(atomCount), .forces = std::vector<Double3>(atomCount)} {}

HostBias::~HostBias() = default;

DeviceBias& HostBias::onDevice(gpu::Stream& stream, const AtomsView& atoms, int /*searchInterval*/) {
    device_ = std::make_unique<OnDevice>(*this, stream, atoms);
    potential_.open();
    return *device_;
}

ReferenceBias& HostBias::onReference() {
    potential_.open();
    return *(reference_ = std::make_unique<OnReference>(*this));
}

}  // namespace wavemd::md
