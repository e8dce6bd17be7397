// The instructions that move values between lanes, or between a lane and the scalar unit.

#include "instructions/instruction.hpp"

namespace simulator {
namespace {

int selectedLane(const Wave& wave, const Operand& selector) {
    const Scalar lane = selector.read(wave);
    if (lane.undefined != 0) fail("an undefined value selects a lane");
    return static_cast<int>(lane.bits % wave.size);
}

void readLane(Wave& wave, Registers to, int from, int lane) {
    Scalar value{wave.vector(from)[lane]};
    if ((wave.undefinedLanes[from] >> lane & 1) != 0) {
        const auto spilled = wave.spilledUndefinedBits.find({from, lane});
        value.undefined = spilled != wave.spilledUndefinedBits.end() ? spilled->second : ~Word{0};
    }
    wave.write(to, value);
}

void writeLane(Wave& wave, int to, int lane, Scalar value) {
    wave.vector(to)[lane] = static_cast<Word>(value.bits);
    wave.markUndefined(to, Mask{1} << lane, value.undefined != 0 ? allLanes : 0);
    if (value.undefined != 0) wave.spilledUndefinedBits[{to, lane}] = static_cast<Word>(value.undefined);
}

/// Each active lane takes the value of the lane that `sourceOf` names, or 0 if that one is not active.
template <class SourceOf>
void permute(Wave& wave, int to, int from, Mask undefined, const SourceOf& sourceOf) {
    const Mask exec = wave.exec();
    const Lanes values = wave.vector(from);
    Lanes& results = wave.vector(to);
    forEachLane(exec, [&](int lane) {
        const int source = sourceOf(lane);
        results[lane] = (exec >> source & 1) != 0 ? values[source] : 0;
        undefined |= ((wave.undefinedLanes[from] & exec) >> source & 1) << lane;
    });
    wave.markUndefined(to, exec, undefined);
    wave.scoreboard.issue(Scoreboard::local, {{to, 1}, false, wave.executed});
}

Meaning permuteMeaning(Statement& statement) {
    statement.requireOperands(3);
    statement.operands[0].isLoaded = true;
    const auto offset = static_cast<Word>(statement.takeNumber("offset", 0));
    return {Unit::local,
            [offset, to = statement.operands[0].registers.first, address = statement.operands[1].registers.first,
             from = statement.operands[2].registers.first](Wave& wave) {
                permute(wave, to, from, wave.undefinedLanes[address], [&](int lane) {
                    return static_cast<int>((wave.vector(address)[lane] + offset) / sizeof(Word) & (wave.size - 1));
                });
            }};
}

}  // namespace

Meaning crossLaneMeaning(Statement& statement) {
    const std::string& name = statement.name;
    if (name == "ds_bpermute_b32") return permuteMeaning(statement);
    if (name != "v_readfirstlane_b32" && name != "v_readlane_b32" && name != "v_writelane_b32") return {};
    const Registers to = statement.operands.at(0).registers;
    Operand from = statement.operands.at(1);
    from.expand(sizeof(Word), false, false);
    if (name == "v_readfirstlane_b32") {
        return {Unit::vector, [=](Wave& wave) {
                    readLane(wave, to, from.registers.first, std::countr_zero(wave.exec()) % mostLanes);
                }};
    }
    const Operand selector = statement.operands.at(2);
    if (name == "v_readlane_b32") {
        return {Unit::vector,
                [=](Wave& wave) { readLane(wave, to, from.registers.first, selectedLane(wave, selector)); }};
    }
    return {Unit::vector,
            [=](Wave& wave) { writeLane(wave, to.first, selectedLane(wave, selector), from.read(wave)); }};
}

}  // namespace simulator
