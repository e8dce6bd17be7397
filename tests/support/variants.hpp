#pragma once

#include "md/model/variants.hpp"

// Changes to the built-in systems that several suites test.
namespace wavemd::test {

using md::addEnergyGroups;
using md::addWalls;
using md::excludePair;
using md::setReferenceScaling;

}  // namespace wavemd::test
