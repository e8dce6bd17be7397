#pragma once

#include "md/forces/pairs/pair_forms_device.hpp"

namespace wavemd::md {

/// How a wave finds the LJ coefficients between its cluster's atoms and a partner. It stages the cluster's part of the
/// table in shared memory, since a load from the table itself would queue behind the loads that run ahead, and so wait
/// as long as they do. Types are numbered from the commonest, and those that find no room are read from the table.
template <LjForm form>
class LjLookup {
public:
    // A force switch has four coefficients for each atom.
    static constexpr int atomsPerLoad =
        gpu::hasFewRegisters || (form == LjForm::forceSwitch && gpu::packWidth<gpu::FloatPack> == 1) ? 2 : 4;

    struct alignas(atomsPerLoad * sizeof(float)) Part : std::array<float, atomsPerLoad> {};

    /// Each of the four coefficients, for some atoms of the cluster.
    struct Batch {
        std::array<Part, 4> parts;
    };

    /// `ownType` is that of the atom `lane % 8`.
    WAVEMD_DEVICE LjLookup(const gpu::Thread& thread, const PairArguments& a, int cluster, int ownType)
        : a_(a),
          cluster_(cluster),
          parts_(stagedLjParts(form, thread.waveSize())),
          rowLength_(stagedLjRowLength(form, thread.waveSize())) {
        const int length = a.stagedTypeCount * rowLength_;
        const auto values = thread.dynamicShared<float>().subspan(thread.waveInBlock() * length, length);
        for (int type = thread.lane() / clusterSize; type < a.stagedTypeCount;
             type += thread.waveSize() / clusterSize) {
            const std::array<float, 4> row = inTable(ownType, type);
            WAVEMD_UNROLL
            for (int part = 0; part < parts_; ++part)
                values[type * rowLength_ + part * clusterSize + thread.lane() % clusterSize] = row[part];
        }
        thread.syncWave();
        staged_ = values.template viewAs<Part>();
    }

    /// What load() takes for a partner's type: where its row is, or would be.
    WAVEMD_DEVICE int keyOf(int type) const { return type * (rowLength_ / atomsPerLoad); }

    template <bool mayLackRoom>
    WAVEMD_DEVICE Batch load(int batch, int key) const {
        Batch result{};
        if (mayLackRoom && key >= keyOf(a_.stagedTypeCount)) {
            WAVEMD_UNROLL
            for (int k = 0; k < atomsPerLoad; ++k) {
                const int ownType = a_.ljTypeOfSlot[cluster_ * clusterSize + batch * atomsPerLoad + k];
                const std::array<float, 4> row = inTable(ownType, key / keyOf(1));
                WAVEMD_UNROLL
                for (int part = 0; part < parts_; ++part) result.parts[part][k] = row[part];
            }
            WAVEMD_UNROLL
            for (int part = 0; part < parts_; ++part) gpu::settle(result.parts[part]);
        } else {
            WAVEMD_UNROLL
            for (int part = 0; part < parts_; ++part)
                result.parts[part] = staged_[key + part * (clusterSize / atomsPerLoad) + batch];
        }
        return result;
    }

    /// For the pack that starts at `atom` of the batch.
    template <class Real>
    WAVEMD_DEVICE LjCoefficients<Real> packOf(const Batch& batch, int atom) const {
        const auto part = [&](int index) {
            return gpu::makePack<Real>([&](int k) { return batch.parts[index][atom + k]; });
        };
        const ScaledLj<Real> lj{part(0), part(1)};
        if (form != LjForm::forceSwitch || parts_ == 4) return {lj, part(2), part(3)};
        const ForceSwitch<Real> cubic = forceSwitchOf(lj, a_.parameters.constants);
        return {lj, cubic.c2, cubic.c3};
    }

private:
    WAVEMD_DEVICE std::array<float, 4> inTable(int ownType, int type) const {
        const Float4 row = a_.parameters.ljTable[ownType * a_.parameters.ljTypeCount + type];
        return {row.x, row.y, row.z, row.w};
    }

    const PairArguments& a_;
    int cluster_;
    int parts_, rowLength_;  // constants on a GPU
    gpu::SharedSpan<Part> staged_;
};

}  // namespace wavemd::md
