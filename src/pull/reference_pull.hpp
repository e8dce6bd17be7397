#pragma once

#include <span>
#include <vector>

#include "pull/session.hpp"

namespace wavemd::pull {

/// Pulling in double precision, with plain loops over the atoms.
class ReferencePull final : public md::ReferenceBias {
public:
    explicit ReferencePull(Session& session);

    md::BiasTotals addForces(std::int64_t step, const md::BiasPlan& plan, const md::Box<double>& box,
                             std::span<const Double3> x, std::span<Double3> forces) override;
    void noteDirections(std::int64_t step, const md::Box<double>& box, std::span<const Double3> x) override;
    Tensor constrain(const md::BiasConstraintPlan& plan, const md::Box<double>& box, std::span<Double3> x,
                     std::span<Double3> v, double perDisplacement) override;
    std::vector<double> state() const override { return state_.numbers(); }

private:
    template <class T>
    using Span = std::span<T>;
    struct Team;

    Tables<Span> tables();
    void locateSites(const Team& team, int end, const md::Box<double>& box, std::span<const Double3> x);
    void measure(const Team& team, const md::Box<double>& box, std::span<const Double3> x, bool constraintsOnly);
    RowHead headAt(std::int64_t step) const;
    void record(const Team& team);

    Session* session_;
    PackedState state_;
    std::vector<SiteState> siteStates_;
    std::vector<CoordinateState> coordinateStates_;
    std::vector<TapeEntry> tape_;
    std::vector<Double3> before_;  // each member's position when the sites were located
    RowHead now_;
    int rowCount_ = 0;
    RowHead rowHead_;
    std::vector<CoordinateRow> rowEntries_;
};

}  // namespace wavemd::pull
