#include "md/step/device_reports.hpp"

#include <algorithm>
#include <iterator>

namespace wavemd::md {
namespace {

/// Room for one copy of a span, made on first use.
template <class T>
class HostCopy {
public:
    void fetch(gpu::Stream& stream, gpu::DeviceSpan<const T> from) {
        if (buffer_.span().size() != from.size()) buffer_ = {stream.device(), from.size()};
        gpu::download(stream, from, buffer_.span());
    }
    std::span<const T> values() const { return buffer_.span(); }

private:
    gpu::PinnedBuffer<T> buffer_;
};

struct CouplingCopy {
    HostCopy<CouplingState<float>> state;
    HostCopy<HeatBath<float>> baths;
    bool filled = false;

    void fetch(gpu::Stream& stream, const CouplingView& view) {
        state.fetch(stream, view.state);
        baths.fetch(stream, view.baths);
        filled = true;
    }
    CouplingData<float> take() {
        filled = false;
        return {state.values()[0], {baths.values().begin(), baths.values().end()}};
    }
};

}  // namespace

struct DeviceReports::Parcel {
    explicit Parcel(gpu::Device& device) : arrival(device) {}

    gpu::Event arrival;
    std::int64_t step = 0;
    std::array<gpu::PinnedBuffer<Float3>, static_cast<int>(Vectors::count)> vectors;
    bool hasBox = false;
    HostCopy<CouplingState<float>> box;
    CouplingCopy forState, forEnergies;
    std::vector<HostCopy<double>> biasStates, biasObservations;
    HostCopy<gpu::Sum> totals;
    HostCopy<Fault> fault;
};

DeviceReports::DeviceReports(gpu::Stream& stream, const Settings& settings, Sources sources)
    : stream_(stream), settings_(settings), sources_(std::move(sources)) {}

DeviceReports::~DeviceReports() = default;

DeviceReports::Parcel& DeviceReports::open() {
    // Enough to keep the device busy while the host writes, with a bound on the page-locked memory.
    constexpr std::size_t mostOnTheirWay = 4;
    if (open_) return *open_;
    if (sent_.size() >= mostOnTheirWay) unpackOldest();
    if (spareParcels_.empty()) spareParcels_.push_back(std::make_unique<Parcel>(stream_.device()));
    open_ = std::move(spareParcels_.back());
    spareParcels_.pop_back();
    return *open_;
}

void DeviceReports::addVectors(Vectors which, const Gather& gather) {
    const std::size_t atoms = sources_.atoms.slotOfAtom.size();
    gpu::PinnedBuffer<Float3>& buffer = open().vectors[static_cast<int>(which)];
    if (gathered_.size() == 0) gathered_ = {stream_.device(), atoms};
    if (buffer.span().empty()) {
        if (spareVectors_.empty()) spareVectors_.emplace_back(stream_.device(), atoms);
        buffer = std::move(spareVectors_.back());
        spareVectors_.pop_back();
    }
    gather(gathered_.span());
    gpu::download(stream_, gathered_.span(), buffer.span());
}

void DeviceReports::addBox() {
    open().box.fetch(stream_, sources_.coupling.state);
    open().hasBox = true;
}

void DeviceReports::addCouplingState() { open().forState.fetch(stream_, sources_.coupling); }

void DeviceReports::addBiasStates(std::span<DeviceBias* const> biases) {
    open().biasStates.resize(biases.size());
    for (std::size_t k = 0; k < biases.size(); ++k) open().biasStates[k].fetch(stream_, biases[k]->state());
}

void DeviceReports::addBiasObservations(std::span<DeviceBias* const> biases) {
    open().biasObservations.resize(biases.size());
    for (std::size_t k = 0; k < biases.size(); ++k) {
        if (!biases[k]->observed().empty()) open().biasObservations[k].fetch(stream_, biases[k]->observed());
    }
}

void DeviceReports::addEnergies(gpu::Stream& stream) {
    open().forEnergies.fetch(stream, sources_.coupling);
    open().totals.fetch(stream, sources_.atoms.totals);
}

void DeviceReports::send(gpu::Stream& stream, std::int64_t step, gpu::DeviceSpan<const Fault> fault) {
    open().step = step;
    open().fault.fetch(stream, fault);
    stream.record(open().arrival);
    sent_.push_back(std::move(open_));
}

void DeviceReports::dropFrom(std::int64_t step) {
    stream_.synchronize();  // copies may still be on their way into them
    open_.reset();
    while (!sent_.empty() && sent_.back()->step >= step) sent_.pop_back();
}

void DeviceReports::receive(std::deque<StepReport>& to, bool wait) {
    // The reports from before a fault are handed out first, since they show how it came about.
    while (!sent_.empty() && (wait || (arrived_.empty() && sent_.front()->arrival.done()))) unpackOldest();
    std::ranges::move(arrived_, std::back_inserter(to));
    arrived_.clear();
}

void DeviceReports::unpackOldest() {
    Parcel& parcel = *sent_.front();
    parcel.arrival.wait();
    sources_.check(parcel.fault.values()[0]);
    const auto take = [&](Vectors which) {
        gpu::PinnedBuffer<Float3>& buffer = parcel.vectors[static_cast<int>(which)];
        std::vector<Float3> values(buffer.span().begin(), buffer.span().end());
        if (!values.empty()) spareVectors_.push_back(std::move(buffer));
        return values;
    };

    StepReport report{.step = parcel.step, .x = take(Vectors::x), .v = take(Vectors::v), .f = take(Vectors::f)};
    if (parcel.forEnergies.filled) {
        std::vector<double> totals;
        for (const gpu::Sum& sum : parcel.totals.values()) totals.push_back(sum.value());
        report.energies = parcel.forEnergies.take().sample(settings_, totals, sources_.measuredConstraints);
        for (const HostCopy<double>& own : parcel.biasObservations)
            report.energies->biases.emplace_back(own.values().begin(), own.values().end());
        report.box = report.energies->box;
    }
    if (parcel.forState.filled) {
        report.state = {.configuration = {.x = take(Vectors::stateX), .v = take(Vectors::stateV)}};
        for (const HostCopy<double>& own : parcel.biasStates) {
            report.state->biases.emplace_back(own.values().begin(), own.values().end());
        }
        parcel.forState.take().saveTo(*report.state, settings_);
        report.box = report.state->configuration.box;
    }
    if (std::exchange(parcel.hasBox, false)) report.box = parcel.box.values()[0].box.as<double>();
    arrived_.push_back(std::move(report));
    spareParcels_.push_back(std::move(sent_.front()));
    sent_.pop_front();
}

}  // namespace wavemd::md
