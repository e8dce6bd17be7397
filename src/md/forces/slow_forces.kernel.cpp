#include "md/forces/slow_forces.hpp"

#include "md/atoms/atoms_device.hpp"

namespace wavemd::md {
namespace {

struct AddSlowForcesBody {
    using Arguments = AddSlowForces;
    static WAVEMD_DEVICE void run(int slot, const AddSlowForces& a) {
        addOwnForce(a.all, slot, readForce(a.slow, slot) * a.weight);
        if (!a.keeps) clearForce(a.slow, slot);
    }
};

const gpu::Registration<AddSlowForcesBody> addSlowForces("forces.slow");

}  // namespace
}  // namespace wavemd::md
