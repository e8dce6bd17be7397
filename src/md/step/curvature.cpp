#include "md/step/curvature.hpp"

namespace wavemd::md {
namespace {

void addMultiple(double factor, std::span<const Float3> from, std::vector<Float3>& to) {
    for (std::size_t atom = 0; atom < to.size(); ++atom) to[atom] += from[atom] * static_cast<float>(factor);
}

}  // namespace

double dotOfAll(std::span<const Float3> a, std::span<const Float3> b) {
    double sum = 0;
    for (std::size_t atom = 0; atom < a.size(); ++atom) sum += dot(a[atom].as<double>(), b[atom].as<double>());
    return sum;
}

void Curvature::learn(std::vector<Float3> move, std::span<const Float3> forcesBefore,
                      std::span<const Float3> forcesAfter) {
    std::vector<Float3> loss(forcesBefore.begin(), forcesBefore.end());
    addMultiple(-1, forcesAfter, loss);
    const double product = dotOfAll(move, loss);
    if (!(product > 0)) return;
    moves_.push_back({std::move(move), std::move(loss), product});
    if (std::ssize(moves_) > mostMoves_) moves_.pop_front();
}

std::vector<Float3> Curvature::moveFor(std::vector<Float3> forces) const {
    if (moves_.empty()) return forces;
    std::vector<double> shares(moves_.size());
    for (std::size_t k = moves_.size(); k-- > 0;) {
        shares[k] = dotOfAll(moves_[k].move, forces) / moves_[k].product;
        addMultiple(-shares[k], moves_[k].lossOfForce, forces);
    }
    const Sample& last = moves_.back();
    const auto softness = static_cast<float>(last.product / dotOfAll(last.lossOfForce, last.lossOfForce));
    for (Float3& each : forces) each *= softness;
    for (std::size_t k = 0; k < moves_.size(); ++k)
        addMultiple(shares[k] - dotOfAll(moves_[k].lossOfForce, forces) / moves_[k].product, moves_[k].move, forces);
    return forces;
}

}  // namespace wavemd::md
