#include "bias/awh/awh.hpp"

#include "bias/awh/kernels.hpp"
#include "bias/awh/on_host.hpp"
#include "gpu/launch.hpp"

namespace wavemd::awh {

class Awh::OnDevice final : public md::DeviceBias {
public:
    OnDevice(gpu::Stream& main, const Model& model, const State& start, const md::AtomsView& atoms)
        : stream(main),
          model_(model),
          biases_(gpu::toDevice(main, model.biases)),
          state_(gpu::toDevice(main, start.numbers())),
          weights_(main.device(), model.mostNeighbours),
          parts_(main.device(), Weighing::mostParts) {
        gpu::DeviceSpan<double> numbers = state_.span();
        arguments = {atoms,
                     {model.constants, biases_.span(), gpu::carve<Head>(numbers, start.heads.size()),
                      gpu::carve<Point>(numbers, start.points.size()), numbers, weights_.span(), parts_.span()}};
    }

    gpu::DeviceSpan<double> state() override { return state_.span(); }
    md::FaultKind faultKind() const override { return md::FaultKind::awh; }
    std::string explain(const md::Fault& fault) const override {
        return strayText(model_, fault.subjects[0], fault.subjects[1], fault.values[0], fault.step);
    }

    gpu::Stream& stream;
    ApplyBiases arguments{};

private:
    const Model& model_;
    gpu::DeviceBuffer<awh::Bias> biases_;
    gpu::DeviceBuffer<double> state_, weights_;
    gpu::DeviceBuffer<Weighing> parts_;
};

class Awh::OnReference final : public md::ReferenceBias {
public:
    explicit OnReference(const State& state) : state_(state) {}
    std::vector<double> state() const override { return state_.numbers(); }

private:
    const State& state_;
};

Awh::Awh(const Model& model, State start) : model_(model), state_(std::move(start)) {}
Awh::~Awh() = default;

md::DeviceBias& Awh::onDevice(gpu::Stream& stream, const md::AtomsView& atoms, int /*searchInterval*/) {
    return *(device_ = std::make_unique<OnDevice>(stream, model_, state_, atoms));
}

md::ReferenceBias& Awh::onReference() { return *(reference_ = std::make_unique<OnReference>(state_)); }

void Awh::launch(gpu::Stream& stream, const md::BiasPlan& plan, gpu::DeviceSpan<pull::CoordinateState> coordinates) {
    ApplyBiases arguments = device_->arguments;
    arguments.coordinates = coordinates;
    arguments.totals = plan.totals;
    arguments.records = plan.record;
    gpu::launch(stream, gpu::blocks(1), arguments);
}

double Awh::apply(std::int64_t step, const md::BiasPlan& plan, std::span<pull::CoordinateState> coordinates) {
    return applyOnHost(model_, state_, step, plan.record, coordinates);
}

void Awh::fetch(bool withFriction) {
    if (!device_) return;
    const Tables<gpu::DeviceSpan>& tables = device_->arguments.tables;
    gpu::download(device_->stream, tables.heads, std::span(state_.heads));
    gpu::download(device_->stream, tables.points, std::span(state_.points));
    if (withFriction) gpu::download(device_->stream, tables.friction, std::span(state_.friction));
    device_->stream.synchronize();
}

void Awh::store(bool withFriction) {
    if (!device_) return;
    const Tables<gpu::DeviceSpan>& tables = device_->arguments.tables;
    gpu::upload(device_->stream, state_.heads, tables.heads);
    gpu::upload(device_->stream, state_.points, tables.points);
    if (withFriction) gpu::upload(device_->stream, state_.friction, tables.friction);
}

}  // namespace wavemd::awh
