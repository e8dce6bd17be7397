#include "md/model/interaction_table.hpp"

namespace wavemd::md {

InteractionLists::InteractionLists() {
    for (const InteractionRow& row : interactionTable) (*this)[row.kind].atomsPerEntry = row.atoms;
}

}  // namespace wavemd::md
