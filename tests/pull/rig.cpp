#include "pull/rig.hpp"

#include "base/error.hpp"

namespace wavemd::pull::test {

std::vector<Backend> allBackends() {
    std::vector<Backend> backends{std::nullopt};
    for (const gpu::DeviceKind kind : gpu::availableDevices()) backends.emplace_back(kind);
    return backends;
}

std::string backendLabel(const Backend& backend) {
    return backend ? std::string(gpu::backendName(*backend)) : "reference";
}

double draw(std::uint64_t& state) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return static_cast<double>(state >> 11) * 0x1p-52 - 1;
}

Scene::Scene(const Tensor& box) {
    system.start.box = box.as<float>().as<double>();
    system.settings.timeStep = 0.002;
}

int Scene::addGroup(const Double3& centre, int atoms, const Double3& extent) {
    const auto box = md::Box<double>::from(system.start.box, 3);
    GroupSettings group{.referenceAtom = system.topology.atomCount()};
    std::uint64_t seed = 17 + system.topology.masses.size();
    for (int k = 0; k < atoms; ++k) {
        group.atoms.push_back(system.topology.atomCount());
        const Double3 offset = scaled(extent, {draw(seed), draw(seed), draw(seed)});
        system.start.x.push_back(box.wrapped(k == 0 ? centre : centre + offset).as<float>());
        system.topology.masses.push_back(static_cast<float>(9 + 8 * draw(seed)));
    }
    settings.groups.push_back(group);
    return static_cast<int>(settings.groups.size()) - 1;
}

CoordinateSettings& Scene::addCoordinate(Geometry geometry, std::vector<int> groups, double initial) {
    return settings.coordinates.emplace_back(CoordinateSettings{.geometry = geometry,
                                                                .groups = std::move(groups),
                                                                .direction = {2. / 7, 3. / 7, 6. / 7},
                                                                .initial = initial,
                                                                .forceConstant = 1000});
}

std::vector<Double3> Scene::positions() const {
    std::vector<Double3> x;
    for (const Float3& position : system.start.x) x.push_back(position.as<double>());
    return x;
}

struct Rig::OnDevice {
    OnDevice(gpu::DeviceKind kind, const md::System& system)
        : device(kind, {.shuffleSeed = 1}), count(system.topology.atomCount()) {
        md::Cell host{};
        host.set(system.start.box, system.settings.periodicAxes);
        gpu::upload(stream, {&host, 1}, cell.span());
    }

    int slotOf(int atom) const { return (atom + 7 * searches) % (count + 1); }

    void search() {
        ++searches;
        std::vector<int> host(count);
        for (int atom = 0; atom < count; ++atom) host[atom] = slotOf(atom);
        gpu::upload(stream, host, slots.span());
    }

    void place(const std::vector<Double3>& x) {
        std::vector<Float4> host(count + 1);
        for (int atom = 0; atom < count; ++atom) host[slotOf(atom)] = withW(x[atom].as<float>(), 0);
        gpu::upload(stream, host, xq.span());
        gpu::clear(stream, forces.span());
        gpu::clear(stream, totals.span());
    }

    std::vector<Double3> byAtom(gpu::DeviceSpan<Float4> values) {
        const std::vector<Float4> host = gpu::toHost(stream, values);
        std::vector<Double3> ordered(count);
        for (int atom = 0; atom < count; ++atom) ordered[atom] = host[slotOf(atom)].xyz().as<double>();
        return ordered;
    }

    md::BiasTotals takeTotals() {
        const md::Fault found = gpu::toHost(stream, fault.span())[0];
        if (found.kind == md::FaultKind::pull) throw Error(bias->explain(found));
        const std::vector<gpu::Sum> sums = gpu::toHost(stream, totals.span());
        md::BiasTotals all{sums[md::TotalIndex::energy(md::EnergyTerm::pull)].value()};
        for (int k = 0; k < 9; ++k) all.virial[k / 3][k % 3] = sums[md::TotalIndex::virial(k / 3, k % 3)].value();
        return all;
    }

    gpu::Device device;
    gpu::Stream stream{device};
    int count;
    int searches = 0;
    int evaluations = 0;
    gpu::DeviceBuffer<Float4> xq{device, count + 1U}, forces{device, count + 1U};
    gpu::DeviceBuffer<int> slots{device, count + 0U};
    gpu::DeviceBuffer<md::Cell> cell{device, 1};
    gpu::DeviceBuffer<gpu::Sum> totals{device, md::TotalIndex::groupPair(0, {})};
    gpu::DeviceBuffer<md::Fault> fault{device, 1};
    gpu::DeviceBuffer<std::int64_t> step{device, 1};
    gpu::DeviceBuffer<md::PerLambda<float>> lambdas{device, 1};
    md::DeviceBias* bias = nullptr;
};

Rig::Rig(const Backend& backend, const Scene& scene, const State& start)
    : box_(md::Box<double>::from(scene.system.start.box, scene.system.settings.periodicAxes)),
      timeStep_(scene.system.settings.timeStep),
      pull_(std::make_unique<Pull>(scene.settings, scene.system, start)) {
    if (!backend) {
        reference_ = &pull_->onReference();
        return;
    }
    device_ = std::make_unique<OnDevice>(*backend, scene.system);
    OnDevice& on = *device_;
    on.bias = &pull_->onDevice(on.stream,
                               {.xq = on.xq.span(),
                                .forces = {.floats = on.forces.span()},
                                .slotOfAtom = on.slots.span(),
                                .cell = on.cell.span(),
                                .totals = on.totals.span(),
                                .fault = on.fault.span(),
                                .step = on.step.span(),
                                .lambdas = on.lambdas.span()},
                               searchInterval);
}

Rig::~Rig() = default;

Evaluation Rig::evaluate(std::int64_t step, const std::vector<Double3>& x, bool record) {
    const md::BiasPlan plan{.totals = true, .record = record};
    if (!device_) {
        std::vector<Double3> forces(x.size());
        return {reference_->addForces(step, plan, box_, x, forces), forces};
    }
    OnDevice& on = *device_;
    const bool searches = on.evaluations++ % searchInterval == 0;
    if (searches) on.search();
    on.place(x);
    gpu::upload(on.stream, {&step, 1}, on.step.span());
    if (searches) on.bias->afterSearch(on.stream);
    on.bias->start(on.stream, plan);
    on.bias->join(on.stream);
    return {on.takeTotals(), on.byAtom(on.forces.span())};
}

Constrained Rig::constrain(const std::vector<Double3>& moved) {
    if (!device_) {
        Constrained result{moved, std::vector<Double3>(moved.size())};
        result.virial = reference_->constrain({.totals = true}, box_, result.x, result.v, 1 / timeStep_);
        return result;
    }
    OnDevice& on = *device_;
    on.place(moved);
    const gpu::DeviceSpan<Float4> velocities = on.forces.span();
    on.bias->constrain(on.stream, {.totals = true}, {velocities, on.slots.span(), static_cast<float>(1 / timeStep_)},
                       on.totals.span().subspan(md::TotalIndex::virial(0, 0), 9));
    return {on.byAtom(on.xq.span()), on.byAtom(velocities), on.takeTotals().virial};
}

std::vector<Row> Rig::rows() {
    pull_->flush();
    return pull_->takeRows();
}

State Rig::state() {
    return pull_->stateFrom(device_ ? gpu::toHost(device_->stream, device_->bias->state()) : reference_->state());
}

Row firstRow(const Backend& backend, const Scene& scene) {
    Rig rig(backend, scene);
    rig.evaluate(0, scene.positions());
    return rig.rows().at(0);
}

std::string firstError(const Backend& backend, const Scene& scene, std::int64_t step) {
    try {
        Rig(backend, scene).evaluate(step, scene.positions());
    } catch (const Error& error) {
        return error.what();
    }
    return "";
}

}  // namespace wavemd::pull::test
