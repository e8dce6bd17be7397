#pragma once

#include "md/forces/pairs/pair_forms_device.hpp"

// How a wave finds the LJ parameters between its cluster's atoms and a partner. `ownRow` is the row in the table of
// the atom `lane % 8`.
namespace wavemd::md {

/// The cluster's part of the table, in shared memory. A load from the table itself would queue behind the loads that
/// run ahead, and so wait as long as they do.
template <PairForm form>
class StagedLj {
    static constexpr int rowLength = stagedLjRowLength(form);
    static constexpr int quadsPerPart = clusterSize / 4;

public:
    WAVEMD_DEVICE StagedLj(const gpu::Thread& thread, const PairParameters& p, int ownRow) {
        const int length = p.ljTypeCount * rowLength;
        const auto values = thread.dynamicShared<float>().subspan(thread.waveInBlock() * length, length);
        for (int type = thread.lane() / clusterSize; type < p.ljTypeCount; type += thread.waveSize() / clusterSize) {
            const Float2 lj = p.ljTable[ownRow + type];
            const int first = type * rowLength + thread.lane() % clusterSize;
            values[first] = lj.x;
            values[first + clusterSize] = lj.y;
            if constexpr (form == PairForm::ewaldForceSwitch) {
                const auto cubic = forceSwitchOf(ScaledLj<float>{lj.x, lj.y}, p.constants);
                values[first + 2 * clusterSize] = cubic.c2;
                values[first + 3 * clusterSize] = cubic.c3;
            }
        }
        thread.syncWave();
        quads_ = values.template viewAs<Float4>();
    }

    template <class Real>
    WAVEMD_DEVICE void load(int firstAtom, int partnerType, PairInput<Real>& in) const {
        const auto part = [&](int index) {
            const Float4 quad = quads_[partnerType * (rowLength / 4) + index * quadsPerPart + firstAtom / 4];
            return gpu::makePack<Real>(
                [&](int k) { return std::array<float, 4>{quad.x, quad.y, quad.z, quad.w}[firstAtom % 4 + k]; });
        };
        in.lj = {part(0), part(1)};
        if constexpr (form == PairForm::ewaldForceSwitch) in.forceSwitch = {part(2), part(3)};
    }

private:
    gpu::DeviceSpan<Float4> quads_;
};

/// Reads the tables themselves, so it serves any number of types.
class DirectLj {
public:
    WAVEMD_DEVICE DirectLj(const gpu::Thread& thread, const PairParameters& p, int ownRow) : p_(p) {
        WAVEMD_UNROLL
        for (int k = 0; k < clusterSize; ++k) rows_[k] = thread.broadcast(ownRow, k);
    }

    WAVEMD_DEVICE void load(int atom, int partnerType, PairInput<float>& in) const {
        const Float2 lj = p_.ljTable[rows_[atom] + partnerType];
        in.lj = {lj.x, lj.y};
        in.meshC6 = p_.meshC6Table.empty() ? 0 : p_.meshC6Table[rows_[atom] + partnerType];
    }

private:
    const PairParameters& p_;
    std::array<int, clusterSize> rows_;
};

}  // namespace wavemd::md
