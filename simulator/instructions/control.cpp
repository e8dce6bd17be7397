// Branches, calls, waits, barriers and the wave's modes.

#include <set>

#include "instructions/instruction.hpp"

namespace simulator {
namespace {

/// They change only the timing or the caches, and the simulator has neither.
bool isHint(const std::string& name) {
    static const std::set<std::string> hints{"s_nop",          "s_sleep",      "s_setprio",
                                             "s_clause",       "s_delay_alu",  "s_waitcnt_depctr",
                                             "s_dcache_inv",   "s_dcache_wb",  "s_set_inst_prefetch_distance",
                                             "buffer_wbinvl1", "buffer_invl2", "buffer_wbl2",
                                             "buffer_gl0_inv", "v_nop"};
    return hints.contains(name);
}

Meaning branchMeaning(Statement& statement, const Card& card) {
    statement.requireOperands(1);
    const std::int64_t distance = std::int64_t{4} * static_cast<std::int16_t>(statement.operands[0].constant);
    if (statement.name == "s_branch") return {Unit::branch, [=](Wave& wave) { wave.next += distance; }};
    const int words = card.waveSize() / 32;
    const std::map<std::string, std::pair<Registers, bool>> conditions{
        {"s_cbranch_scc0", {{reg::scc, 1}, false}},       {"s_cbranch_scc1", {{reg::scc, 1}, true}},
        {"s_cbranch_vccz", {{reg::vcc, words}, false}},   {"s_cbranch_vccnz", {{reg::vcc, words}, true}},
        {"s_cbranch_execz", {{reg::exec, words}, false}}, {"s_cbranch_execnz", {{reg::exec, words}, true}}};
    const auto found = conditions.find(statement.name);
    if (found == conditions.end()) return {};
    statement.operands.push_back(Operand::of(found->second.first));
    return {Unit::branch, [distance, tested = found->second.first, wanted = found->second.second](Wave& wave) {
                const Scalar value = wave.read(tested);
                const bool isSet = (value.bits & ~value.undefined) != 0;
                if (!isSet) wave.readDefined(tested, "decides a branch");
                if (isSet == wanted) wave.next += distance;
            }};
}

Meaning waitMeaning(Statement& statement) {
    constexpr int any = 64;
    constexpr std::uint64_t soon = 32;  // instructions; a small part of the latency of device memory
    statement.take("expcnt");
    const auto vectorLeft = static_cast<unsigned>(statement.takeNumber("vmcnt", any));
    const auto localLeft = static_cast<unsigned>(statement.takeNumber("lgkmcnt", any));
    return {Unit::wait, [=](Wave& wave) {
                const std::uint64_t issuedAt = wave.scoreboard.complete(Scoreboard::vectorMemory, vectorLeft);
                if (issuedAt != 0 && wave.executed - issuedAt < soon) ++wave.counts->earlyWaits;
                wave.scoreboard.complete(Scoreboard::local, localLeft);
                if (localLeft == 0) wave.scoreboard.complete(Scoreboard::scalarMemory, 0);
            }};
}

void setMode(Wave& wave, Word value, int shift, int width) {
    const auto mask = static_cast<Word>(((std::uint64_t{1} << width) - 1) << shift);
    wave.mode = (wave.mode & ~mask) | (value << shift & mask);
    if ((wave.mode & 0xF) != 0) fail("only rounding to the nearest is simulated");
}

/// s_getreg and s_setreg, with hwreg(NAME) or hwreg(NAME, shift, width).
Meaning hardwareRegisterMeaning(Statement& statement) {
    const std::string which = statement.take("hwreg").value_or("");
    statement.requireOperands(1);
    const Operand operand = statement.operands[0];
    const std::size_t comma = which.find(',');
    const int shift = comma == std::string::npos ? 0 : std::stoi(which.substr(comma + 1));
    const int width = comma == std::string::npos ? 32 : std::stoi(which.substr(which.rfind(',') + 1));
    const bool isMode = which.starts_with("HW_REG_MODE");
    if (statement.name != "s_getreg_b32" && isMode) {
        return {Unit::scalar, [=](Wave& wave) { setMode(wave, operand.read(wave).bits, shift, width); }};
    }
    if (statement.name != "s_getreg_b32" || !(isMode || which.starts_with("HW_REG_SH_MEM_BASES"))) return {};
    return {Unit::scalar, [=](Wave& wave) {
                const Word whole = isMode ? wave.mode : localAperture | scratchAperture >> 16;
                wave.write(operand.registers, {whole >> shift & ((std::uint64_t{1} << width) - 1)});
            }};
}

Meaning indexingMeaning(Statement& statement) {
    const std::string list = statement.take("gpr_idx").value_or("");
    Word indexed = 0;
    for (Word bit = 1; const char* operand : {"SRC0", "SRC1", "SRC2", "DST"}) {
        indexed |= list.find(operand) != std::string::npos ? bit : 0;
        bit *= 2;
    }
    return {Unit::scalar, [indexed, index = statement.operands.at(0)](Wave& wave) {
                const Scalar value = index.read(wave);
                wave.write({reg::m0, 1}, {value.bits & 0xFF, value.undefined & 0xFF});
                wave.indexedOperands = indexed;
            }};
}

/// s_getpc, s_setpc and s_swappc.
Meaning jumpMeaning(const Statement& statement) {
    const Registers link = statement.name == "s_setpc_b64" ? Registers{} : statement.operands.front().registers;
    const Registers target = statement.name == "s_getpc_b64" ? Registers{} : statement.operands.back().registers;
    return {Unit::branch, [=](Wave& wave) {
                const Address following = wave.next;
                if (target.count > 0) wave.next = wave.readDefined(target, "decides a branch");
                wave.write(link, {following});
            }};
}

void arriveAtBarrier(Wave& wave) {
    if (wave.scoreboard.isUsingLocal()) fail("the LDS is used with no s_waitcnt lgkmcnt before the barrier");
    if (wave.hasUnfinishedStores) fail("a store has had no s_waitcnt_vscnt before the barrier");
    wave.state = Wave::State::atBarrier;
}

/// A fence of the whole device drops the wave's caches, which orders nothing unless its accesses are complete.
void endFence(Wave& wave) {
    if (wave.scoreboard.complete(Scoreboard::vectorMemory, 0) != 0) fail("a fence has had no s_waitcnt vmcnt");
}

}  // namespace

Meaning controlMeaning(Statement& statement, const Card& card) {
    const std::string& name = statement.name;
    if (isHint(name) || (name == "s_sendmsg" && statement.modifiers["sendmsg"].starts_with("MSG_DEALLOC_VGPRS"))) {
        statement.modifiers.clear();
        return {Unit::hint, [](Wave&) {}};
    }
    if (name == "buffer_wbinvl1_vol" || name == "buffer_inv" || name == "buffer_gl1_inv") {
        statement.modifiers.clear();
        return {Unit::hint, endFence};
    }
    if (name == "s_branch" || name.starts_with("s_cbranch_")) return branchMeaning(statement, card);
    if (name == "s_getpc_b64" || name == "s_setpc_b64" || name == "s_swappc_b64") return jumpMeaning(statement);
    if (name == "s_waitcnt") return waitMeaning(statement);
    if (name == "s_waitcnt_vscnt") {
        return {Unit::wait,
                [left = statement.operands.at(1).constant](Wave& wave) { wave.hasUnfinishedStores &= left > 0; }};
    }
    if (name == "s_barrier") return {Unit::barrier, arriveAtBarrier};
    if (name == "s_endpgm") return {Unit::branch, [](Wave& wave) { wave.state = Wave::State::ended; }};
    if (name == "s_trap") return {Unit::branch, [](Wave&) { fail("the kernel traps"); }};
    if (name.starts_with("s_getreg_") || name.starts_with("s_setreg_")) return hardwareRegisterMeaning(statement);
    if (name == "s_denorm_mode") {
        return {Unit::scalar, [value = statement.operands.at(0).constant](Wave& wave) { setMode(wave, value, 4, 4); }};
    }
    if (name == "s_set_gpr_idx_on") return indexingMeaning(statement);
    if (name == "s_set_gpr_idx_off") return {Unit::scalar, [](Wave& wave) { wave.indexedOperands = 0; }};
    return {};
}

}  // namespace simulator
