#include "pull/pull.hpp"

#include <algorithm>

#include "pull/device_pull.hpp"
#include "pull/reference_pull.hpp"

namespace wavemd::pull {

struct Pull::Parts {
    Session session;
    std::optional<DevicePull> device;
    std::optional<ReferencePull> reference;

    void reset() {
        device.reset();
        reference.reset();
        session.rows.clear();
        session.centresAreStale = session.model.previousCentreCount() > 0 && session.start.progress.hasCentres == 0;
    }
};

Pull::Pull(const Settings& settings, const md::System& system, const State& start) : parts_(std::make_unique<Parts>()) {
    parts_->session.model = makeModel(settings, system);
    parts_->session.start = PackedState::from(parts_->session.model, start);
}

Pull::~Pull() = default;

std::optional<md::EnergyTerm> Pull::energyTerm() const {
    const auto isConstraint = [](const Coordinate& c) { return c.potential == Potential::constraint; };
    if (std::ranges::all_of(parts_->session.model.coordinates, isConstraint)) return std::nullopt;
    return md::EnergyTerm::pull;
}

std::vector<int> Pull::atoms() const {
    std::vector<int> all;
    for (const Member& member : parts_->session.model.members) all.push_back(member.atom);
    for (const Site& site : parts_->session.model.sites) {
        if (site.referenceAtom >= 0) all.push_back(site.referenceAtom);
    }
    return all;
}

bool Pull::constrains() const { return parts_->session.model.constrains; }

void Pull::forgetPositions() { parts_->session.centresAreStale = parts_->session.model.previousCentreCount() > 0; }

md::DeviceBias& Pull::onDevice(gpu::Stream& stream, const md::AtomsView& atoms, int searchInterval) {
    parts_->reset();
    return parts_->device.emplace(stream, parts_->session, atoms, searchInterval);
}

md::ReferenceBias& Pull::onReference() {
    parts_->reset();
    return parts_->reference.emplace(parts_->session);
}

void Pull::setExternalPotential(ExternalPotential& potential) { parts_->session.external = &potential; }

std::vector<std::string> Pull::describe() const { return pull::describe(parts_->session.model); }

std::vector<int> Pull::movingCoordinates() const {
    const Model& model = parts_->session.model;
    std::vector<int> moving;
    for (int index = 0; index < std::ssize(model.coordinates); ++index) {
        if (model.moves(model.coordinates[index])) moving.push_back(index);
    }
    return moving;
}

void Pull::flush() {
    if (parts_->device) parts_->device->flushRows();
}

std::vector<Row> Pull::takeRows(std::int64_t step) {
    if (parts_->device) parts_->device->pollRows();
    std::deque<Row>& rows = parts_->session.rows;
    std::vector<Row> taken;
    for (; !rows.empty() && rows.front().step < step; rows.pop_front()) taken.push_back(std::move(rows.front()));
    return taken;
}

State Pull::stateFrom(std::span<const double> numbers) const {
    return PackedState::unpack(parts_->session.model, numbers);
}

void Pull::setPreviousCentres(std::vector<Double3> centres) {
    if (centres.size() == parts_->session.model.previousCentreCount())
        parts_->session.givenCentres = std::move(centres);
    forgetPositions();
}

void Pull::rerunAt(double time) {
    parts_->session.rerunTime = time;
    forgetPositions();
}

}  // namespace wavemd::pull
