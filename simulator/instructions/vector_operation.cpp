// Feeds a vector opcode with its operands, and stores what it gives.

#include "instructions/vector_operation.hpp"

#include <algorithm>

namespace simulator {
namespace {

using Kind = Operand::Kind;

/// The active lanes, and the groups of lanes that hold them.
struct Activity {
    Mask exec;
    int first, end;
    bool isFull;

    explicit Activity(const Wave& wave)
        : exec(wave.exec()),
          first(std::countr_zero(exec) & -laneGroup),
          end((mostLanes - std::countl_zero(exec) + laneGroup - 1) & -laneGroup),
          isFull(std::popcount(exec) == wave.size) {}

    /// Calls action(lane, laneInGroup, bits), where `bits` is the group's part of `mask`.
    template <class Action>
    void forLanes(Mask mask, const Action& action) const {
        for (int group = first, last = end; group < last; group += laneGroup) {
            const auto bits = static_cast<Word>(mask >> group);
#pragma omp simd
            for (int i = 0; i < laneGroup; ++i) action(group + i, bits >> i & 1);
        }
    }
};

/// What an operation gives, until it is stored.
struct Outcome {
    std::array<Lanes, 2> words;
    Lanes bits;
    std::array<Mask, 2> undefined;  // of the lower word, and of everything else
    bool isStored;
};

const Word* broadcast(Word value, Lanes& room) {
    room.fill(value);
    return room.data();
}

const Word* lanesBelow(int half, Lanes& room) {
    for (int lane = 0; lane < mostLanes; ++lane) room[lane] = static_cast<Word>(((Mask{1} << lane) - 1) >> 32 * half);
    return room.data();
}

/// For the word that holds the sign.
const Word* modified(const Operand& source, const Word* from, const Activity& activity, Lanes& room) {
    constexpr Word sign = 0x8000'0000;
    const Word kept = source.absolute ? ~sign : ~Word{0};
    const Word flipped = source.negated ? sign : 0;
    const int above = 32 - source.field.shift - source.field.width;
    const int outside = 32 - source.field.width;
    const Word inside = source.signExtends ? ~Word{0} : ~Word{0} >> outside;
    activity.forLanes(0, [&, to = room.data()](int lane, Word) {
        to[lane] = (static_cast<Word>(static_cast<Int>(from[lane] << above) >> outside) & inside & kept) ^ flipped;
    });
    return room.data();
}

/// Points `words` at a source's values, and gives the lanes in which its lower and its upper word are undefined.
std::array<Mask, 2> fetch(Wave& wave, const Operand& source, ValueType type, const Activity& activity,
                          std::array<const Word*, 2>& words, std::array<Lanes, 2>& room) {
    std::array<Mask, 2> undefined{};
    const int top = type.bytes == 8 ? 1 : 0;
    if (source.kind == Kind::vector) {
        for (int word = 0; word <= top; ++word) {
            words[word] = wave.vector(source.registers.first + word).data();
            undefined[word] = wave.undefinedLanes[source.registers.first + word];
        }
    } else if (source.kind == Kind::off) {
        words[0] = lanesBelow(static_cast<int>(source.constant), room[0]);
    } else if (const Scalar value = source.read(wave); type.bytes == 0) {
        activity.forLanes(value.bits, [to = room[0].data()](int lane, Word bit) { to[lane] = bit; });
        words[0] = room[0].data();
        undefined[0] = value.undefined;
    } else {
        for (int word = 0; word <= top; ++word) {
            words[word] = broadcast(static_cast<Word>(value.bits >> 32 * word), room[word]);
            undefined[word] = static_cast<Word>(value.undefined >> 32 * word) != 0 ? allLanes : 0;
        }
    }
    if (source.negated || source.absolute || source.field.width < 32) {
        words[top] = modified(source, words[top], activity, room[top]);
    }
    return undefined;
}

template <class Real>
Real adjusted(const VectorOperation& operation, Real value) {
    value *= operation.factor;
    return !operation.clamps ? value : value > 0 ? std::min<Real>(value, 1) : 0;
}

void applyOutputModifiers(const VectorOperation& operation, Mask lanes, std::array<Lanes, 2>& words) {
    forEachLane(lanes, [&](int lane) {
        if (operation.opcode.result.bytes == 4) {
            words[0][lane] = std::bit_cast<Word>(adjusted(operation, std::bit_cast<float>(words[0][lane])));
            return;
        }
        const auto bits = std::bit_cast<Wide>(
            adjusted(operation, std::bit_cast<double>(Wide{words[1][lane]} << 32 | words[0][lane])));
        words[0][lane] = static_cast<Word>(bits);
        words[1][lane] = static_cast<Word>(bits >> 32);
    });
}

void compute(const VectorOperation& operation, Wave& wave, const Activity& activity, bool mayStore, Outcome& outcome) {
    using Denormals = VectorOperation::Denormals;
    const VectorOpcode& opcode = operation.opcode;
    std::array<std::array<Lanes, 2>, 4> room;
    std::array<Mask, 4> lowerUndefined{};
    Mask upperUndefined = 0;
    LaneOperands operands;
    for (int i = 0; i < opcode.sourceCount; ++i) {
        const auto [lower, upper] =
            fetch(wave, operation.sources[i], opcode.sources[i], activity, operands.sources[i], room[i]);
        lowerUndefined[i] = lower;
        upperUndefined |= upper;
    }
    if (operation.selects) {
        const Mask second = operation.sources[2].read(wave).bits;
        lowerUndefined[0] &= ~second;
        lowerUndefined[1] &= second;
    }
    // Compilers use the wide integer opcodes for a lower word alone, and then leave the upper words undefined.
    const Mask lower = lowerUndefined[0] | lowerUndefined[1] | lowerUndefined[2] | lowerUndefined[3];
    outcome.undefined = {opcode.result.bytes == 8 && !opcode.result.isFloat ? lower : lower | upperUndefined,
                         lower | upperUndefined};

    if (operation.denormals != Denormals::unaffected) {
        flushDenormals(operation.denormals == Denormals::flushed ||
                       (operation.denormals == Denormals::byMode && (wave.mode & 0x30) == 0));
    }
    const bool isAdjusted = operation.clamps || operation.factor != 1;
    outcome.isStored =
        mayStore && activity.isFull && opcode.result.bytes > 0 && operation.result.field.width == 32 && !isAdjusted;
    Lanes* target = outcome.isStored ? &wave.vector(operation.result.registers.first) : outcome.words.data();
    operands.result = {target[0].data(), target[1].data()};
    operands.bits = outcome.bits.data();
    operands.firstLane = activity.first;
    operands.endLane = activity.end;
    opcode.loop(operands);
    if (isAdjusted) applyOutputModifiers(operation, activity.exec, outcome.words);
}

void placeField(const VectorOperation& operation, const Lanes& old, const Activity& activity, Lanes& words) {
    using Surroundings = VectorOperation::Surroundings;
    const Field field = operation.result.field;
    const int outside = 32 - field.width;
    const Word inside = ~Word{0} >> outside << field.shift;
    const Word taken = operation.surroundings == Surroundings::signExtended ? ~Word{0} : inside;
    const Word kept = operation.surroundings == Surroundings::kept ? ~inside : 0;
    activity.forLanes(0, [&](int lane, Word) {
        words[lane] = (static_cast<Word>(static_cast<Int>(words[lane] << outside) >> outside) << field.shift & taken) |
                      (old[lane] & kept);
    });
}

Mask maskOf(const Lanes& bits, const Activity& activity) {
    Mask mask = 0;
    for (int group = activity.first; group < activity.end; group += laneGroup / 2) {
        const __m128i four = _mm_slli_epi32(_mm_load_si128(reinterpret_cast<const __m128i*>(&bits[group])), 31);
        mask |= static_cast<Mask>(_mm_movemask_ps(_mm_castsi128_ps(four))) << group;
    }
    return mask & activity.exec;
}

void store(const VectorOperation& operation, Wave& wave, const Activity& activity, Outcome& outcome) {
    const Registers result = operation.result.registers;
    for (int word = 0; word < result.count; ++word) {
        Lanes& target = wave.vector(result.first + word);
        Mask undefined = outcome.undefined[word];
        if (operation.result.field.width < 32) {
            placeField(operation, target, activity, outcome.words[word]);
            // A register counts as defined if a part of it is.
            if (operation.surroundings == VectorOperation::Surroundings::kept)
                undefined &= wave.undefinedLanes[result.first];
        }
        if (!outcome.isStored) {
            activity.forLanes(activity.exec,
                              [to = target.data(), from = outcome.words[word].data()](int lane, Word bit) {
                                  to[lane] = (from[lane] & -bit) | (to[lane] & (bit - 1));
                              });
        }
        wave.markUndefined(result.first + word, activity.exec, undefined);
    }
    if (operation.bits.count == 0 && !operation.writesExec) return;
    const Scalar mask{maskOf(outcome.bits, activity), outcome.undefined[1] & activity.exec};
    wave.write(operation.bits, mask);
    if (operation.writesExec) wave.write(wave.laneMask(reg::exec), mask);
}

/// The operation with m0 added to the registers of some operands.
VectorOperation indexed(VectorOperation operation, const Wave& wave) {
    const Wide index = wave.readDefined({reg::m0, 1}, "selects a register");
    for (int i = 0; i < 4; ++i) {
        Operand& operand = i < 3 ? operation.sources[i] : operation.result;
        if (((operation.indexedOperands | wave.indexedOperands) >> i & 1) == 0 || operand.kind != Kind::vector)
            continue;
        if (operand.registers.first + index + operand.registers.count > reg::firstAccumulator)
            fail("the index {} selects no register", index);
        operand.registers.first += static_cast<int>(index);
        wave.scoreboard.requireReady(operand.registers.first);
    }
    return operation;
}

void executeAlone(const VectorOperation& operation, Wave& wave) {
    const Activity activity(wave);
    Outcome outcome;
    compute(operation, wave, activity, true, outcome);
    store(operation, wave, activity, outcome);
}

}  // namespace

void VectorOperation::execute(Wave& wave) const {
    if ((indexedOperands | wave.indexedOperands) == 0) return executeAlone(*this, wave);
    executeAlone(indexed(*this, wave), wave);
}

void VectorOperation::executeWith(const VectorOperation& other, Wave& wave) const {
    const Activity activity(wave);
    std::array<Outcome, 2> outcomes;
    compute(*this, wave, activity, false, outcomes[0]);
    compute(other, wave, activity, true, outcomes[1]);
    store(*this, wave, activity, outcomes[0]);
    store(other, wave, activity, outcomes[1]);
}

}  // namespace simulator
