#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "run/job.hpp"

namespace wavemd::ensemble {

/// What replica exchange has to know of each replica, on every rank.
struct ReplicaTraits {
    double temperature = 0;
    double pressure = 0;  // bar; 0 without a barostat
    std::int64_t firstStep = 0;
    std::int64_t lastStep = 0;
    int atoms = 0;
    std::string dynamics;   // a digest of the integrator, the time step and the kinds of coupling
    std::string particles;  // of masses, constraints and virtual sites
    std::string potential;  // equal digests mean equal potentials
    int lambdaState = -1;
    std::string ladder;  // of the potential and the particles in all lambda states; empty without any
};

/// Throws an Error if the job cannot be a replica.
ReplicaTraits replicaTraitsOf(const run::Job& job);

bool haveOnePotential(std::span<const ReplicaTraits> replicas);
/// Whether they differ in potential only by their lambda states, so that each knows its energy in those of the others.
bool shareOneLadder(std::span<const ReplicaTraits> replicas);

/// Throws an Error that names the first replica which cannot exchange with the others.
void requireExchangeable(std::span<const ReplicaTraits> replicas, const std::vector<std::string>& directories);

}  // namespace wavemd::ensemble
