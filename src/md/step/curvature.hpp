#pragma once

#include <deque>
#include <span>
#include <vector>

#include "base/vector.hpp"

namespace wavemd::md {

double dotOfAll(std::span<const Float3> a, std::span<const Float3> b);

/// What the last moves of a minimiser tell of the Hessian: Nocedal, Math. Comp. 35, 773 (1980).
class Curvature {
public:
    explicit Curvature(int mostMoves) : mostMoves_(mostMoves) {}

    bool empty() const { return moves_.empty(); }
    void forget() { moves_.clear(); }
    /// A move along which the energy does not curve upwards is left out.
    void learn(std::vector<Float3> move, std::span<const Float3> forcesBefore, std::span<const Float3> forcesAfter);
    /// The move to the minimum, by that estimate. Without one, it is the forces.
    std::vector<Float3> moveFor(std::vector<Float3> forces) const;

private:
    struct Sample {
        std::vector<Float3> move, lossOfForce;
        double product;
    };

    int mostMoves_;
    std::deque<Sample> moves_;
};

}  // namespace wavemd::md
