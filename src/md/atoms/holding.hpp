#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "gpu/buffer.hpp"
#include "gpu/sum.hpp"

namespace wavemd::md {

class SharedGrid;

/// Which atoms a set of slots holds. A rank of a split system has two sets: see md/domain. Atoms keep their numbers.
struct Holding {
    enum class Role : std::uint8_t {
        whole,
        home,    // a fixed range of atoms, and after them the guests that its terms need; for all but pairs and meshes
        region,  // the atoms in and near a part of the box, which each search picks anew; for pairs and meshes
    };

    Role role = Role::whole;
    int first = 0, end = std::numeric_limits<int>::max();  // it computes the terms whose first atom is among these

    // Of a home.
    std::vector<int> guests;
    bool leads = true;  // it adds the terms that depend on no atom
    std::function<void(gpu::Stream&, gpu::DeviceSpan<gpu::Sum>)> sumOverRanks;

    // Of a region.
    int clusters = 0;  // the most that it has room for
    SharedGrid* grid = nullptr;

    bool owns(int atom) const { return atom >= first && atom < end; }
    bool isHome() const { return role == Role::home; }
    bool isRegion() const { return role == Role::region; }

    /// Keeps the items whose first atom it owns.
    template <class T, class FirstAtom>
    std::vector<T> own(std::vector<T> items, const FirstAtom& firstAtomOf) const {
        std::erase_if(items, [&](const T& item) { return !owns(std::invoke(firstAtomOf, item)); });
        return items;
    }
};

}  // namespace wavemd::md
