#include "bias/nmr/restraints.hpp"

#include <algorithm>

#include "bias/nmr/distances.hpp"
#include "bias/nmr/kernels.hpp"
#include "bias/nmr/orientations.hpp"
#include "md/atoms/clear_sums.hpp"
#include "md/atoms/with_totals.hpp"

namespace wavemd::nmr {
namespace {

template <class T>
using HostSpan = std::span<T>;

struct PlainAtoms {
    const md::Box<double>& box;
    std::span<const Double3> x;
    std::span<Double3> forces;
    Tensor& virial;

    Double3 between(const Int2& pair) const { return md::shortestImage(box, x[pair.x] - x[pair.y]); }
    void push(const Int2& pair, const Double3& r, const Double3& force) const {
        forces[pair.x] += force;
        forces[pair.y] -= force;
        virial -= outer(r, force / 2);
    }
};

}  // namespace

class Restraints::OnDevice final : public md::DeviceBias {
public:
    OnDevice(gpu::Stream& stream, const Model<float>& model, const std::vector<double>& history,
             const md::AtomsView& atoms)
        : distances_(gpu::toDevice(stream, model.distances)),
          pairs_(gpu::toDevice(stream, model.pairs)),
          orientations_(gpu::toDevice(stream, model.orientations)),
          links_(gpu::toDevice(stream, model.links)),
          work_(stream.device(), model.orientations.size()),
          history_(gpu::toDevice(stream, history)),
          observed_(stream.device(), model.observedSize()),
          sums_(stream.device(), model.experiments > 0 ? fitSums + equationSums * model.experiments : 0),
          counts_(model.experiments),
          view_{atoms,
                {model.distanceAveraging, model.orientationAveraging, model.orientationConstant, distances_.span(),
                 pairs_.span(), orientations_.span(), links_.span(), work_.span(), model.historyIn(history_.span()),
                 model.observedIn(observed_.span())},
                sums_.span()},
          own_(stream, gpu::Priority::high) {
        for (const OrientationRestraint<float>& restraint : model.orientations) ++counts_[restraint.experiment];
    }

    void start(gpu::Stream& stream, const md::BiasPlan& plan) override {
        own_.waitFor(stream);
        view_.records = plan.record;
        md::launchTerms(own_, distances_.size(), AddDistanceRestraints{view_}, plan.totals);
        md::clearSums(own_, sums_.span());
        gpu::launch(own_, gpu::items(links_.size()), SumFit{view_});
        for (int experiment = 0, first = 0; experiment < std::ssize(counts_); first += counts_[experiment++])
            gpu::launch(own_, gpu::items(counts_[experiment]), SumEquations{view_, experiment, first});
        md::launchTerms(own_, orientations_.size(), AddOrientationRestraints{view_}, plan.totals);
    }

    void join(gpu::Stream& stream) override { stream.waitFor(own_); }
    gpu::DeviceSpan<double> state() override { return history_.span(); }
    gpu::DeviceSpan<const double> observed() const override { return observed_.span(); }

private:
    gpu::DeviceBuffer<DistanceRestraint<float>> distances_;
    gpu::DeviceBuffer<Int2> pairs_;
    gpu::DeviceBuffer<OrientationRestraint<float>> orientations_;
    gpu::DeviceBuffer<FitLink<float>> links_;
    gpu::DeviceBuffer<Orientation<float>> work_;
    gpu::DeviceBuffer<double> history_, observed_;
    gpu::DeviceBuffer<gpu::Sum> sums_;
    std::vector<int> counts_;  // of each experiment's restraints
    RestraintView view_;
    gpu::Stream own_;
};

class Restraints::OnReference final : public md::ReferenceBias {
public:
    OnReference(const md::System& system, std::vector<double> history)
        : model_(system), history_(std::move(history)), observed_(model_.observedSize()) {}

    md::BiasTotals addForces(std::int64_t /*step*/, const md::BiasPlan& plan, const md::Box<double>& box,
                             std::span<const Double3> x, std::span<Double3> forces) override {
        std::vector<Orientation<double>> work(model_.orientations.size());
        const Tables<double, HostSpan> tables{model_.distanceAveraging,
                                              model_.orientationAveraging,
                                              model_.orientationConstant,
                                              model_.distances,
                                              model_.pairs,
                                              model_.orientations,
                                              model_.links,
                                              work,
                                              model_.historyIn(std::span(history_)),
                                              model_.observedIn(std::span(observed_))};
        md::BiasTotals totals;
        const PlainAtoms atoms{box, x, forces, totals.virial};
        for (int k = 0; k < std::ssize(model_.distances); ++k)
            totals.energy += addDistanceRestraint(tables, k, plan.record, atoms);

        Tensor fit;
        for (const FitLink<double>& link : model_.links) fit += outer(atoms.between(link.atoms), link.weight);
        std::vector<std::array<double, equationSums>> sums(model_.experiments);
        const auto sumsOf = [&](int k) -> auto& { return sums[model_.orientations[k].experiment]; };
        for (int k = 0; k < std::ssize(work); ++k) observeOrientation(tables, k, plan.record, atoms, fit, sumsOf(k));
        for (int k = 0; k < std::ssize(work); ++k)
            totals.nextEnergy += addOrientationRestraint(tables, k, atoms, solveEquations(sumsOf(k)));
        return totals;
    }

    std::vector<double> state() const override { return history_; }
    std::vector<double> observed() const override { return observed_; }

private:
    Model<double> model_;
    std::vector<double> history_, observed_;
};

Restraints::Restraints(const md::System& system, std::vector<double> history)
    : system_(system), history_(std::move(history)) {}

Restraints::~Restraints() = default;

std::vector<int> Restraints::atoms() const {
    const Model<float> model(system_);
    std::vector<int> all;
    const auto add = [&](const Int2& pair) { all.insert(all.end(), {pair.x, pair.y}); };
    std::ranges::for_each(model.pairs, add);
    std::ranges::for_each(model.orientations, add, &OrientationRestraint<float>::atoms);
    std::ranges::for_each(model.links, add, &FitLink<float>::atoms);
    return all;
}

md::DeviceBias& Restraints::onDevice(gpu::Stream& stream, const md::AtomsView& atoms, int /*searchInterval*/) {
    return *(device_ = std::make_unique<OnDevice>(stream, Model<float>(system_), history_, atoms));
}

md::ReferenceBias& Restraints::onReference() {
    return *(reference_ = std::make_unique<OnReference>(system_, history_));
}

}  // namespace wavemd::nmr
