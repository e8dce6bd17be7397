#pragma once

// A vector opcode is a function of one lane. The types of its parameters say how it takes its operands: bool is the
// lane's bit of a mask.

#include <map>
#include <string>
#include <utility>

#include "instructions/bits.hpp"
#include "machine/counts.hpp"
#include "machine/registers.hpp"

namespace simulator {

/// A value for a vector register, and a bit for a mask.
template <class T>
struct WithBit {
    T value;
    bool bit;
};

struct ValueType {
    std::uint8_t bytes = 0;  // 0 for a bit
    bool isFloat = false, isSigned = false;

    template <class T>
    static constexpr ValueType of() {
        return {std::is_same_v<T, bool> ? 0 : sizeof(T), std::is_floating_point_v<T>, std::is_signed_v<T>};
    }
};

/// The lower and the upper words of each lane's operands.
struct LaneOperands {
    std::array<std::array<const Word*, 2>, 4> sources;
    std::array<Word*, 2> result;
    Word* bits;
    int firstLane, endLane;  // multiples of laneGroup
};
inline constexpr int laneGroup = 8;

struct VectorOpcode {
    void (*loop)(const LaneOperands&) = nullptr;
    ValueType result;
    bool writesBit = false;
    std::uint8_t sourceCount = 0;
    std::array<ValueType, 4> sources;
    Unit unit = Unit::vector;
};

class VectorOpcodes {
public:
    template <class F>
    VectorOpcode& add(const std::string& name, F function) {
        return table_[name] = describe<F>(+function);
    }
    template <class F>
    void add(const std::string& name, const std::string& otherName, F function) {
        table_[otherName] = add(name, function);
    }
    const VectorOpcode* find(const std::string& name) const {
        const auto found = table_.find(name);
        return found == table_.end() ? nullptr : &found->second;
    }

private:
    template <class T>
    static T load(const std::array<const Word*, 2>& words, int lane) {
        if constexpr (sizeof(T) == 8) {
            return std::bit_cast<T>(Wide{words[1][lane]} << 32 | words[0][lane]);
        } else if constexpr (sizeof(T) == 4) {
            return std::bit_cast<T>(words[0][lane]);
        } else {
            return static_cast<T>(words[0][lane]);
        }
    }

    template <class T>
    static void store(const LaneOperands& to, int lane, T value) {
        if constexpr (std::is_class_v<T>) {
            store(to, lane, value.value);
            store(to, lane, value.bit);
        } else if constexpr (std::is_same_v<T, bool>) {
            to.bits[lane] = value ? 1 : 0;
        } else if constexpr (sizeof(T) == 8) {
            to.result[0][lane] = static_cast<Word>(std::bit_cast<Wide>(value));
            to.result[1][lane] = static_cast<Word>(std::bit_cast<Wide>(value) >> 32);
        } else if constexpr (sizeof(T) == 4) {
            to.result[0][lane] = std::bit_cast<Word>(value);
        } else {
            to.result[0][lane] = static_cast<std::uint16_t>(value);
        }
    }

    template <class F, class... Sources, std::size_t... Index>
    static void loopOver(const LaneOperands operands, std::index_sequence<Index...> /*indices*/) {
        for (int first = operands.firstLane; first < operands.endLane; first += laneGroup) {
#pragma omp simd
            for (int i = 0; i < laneGroup; ++i) {
                store(operands, first + i, F()(load<Sources>(operands.sources[Index], first + i)...));
            }
        }
    }

    template <class F, class Result, class... Sources>
    static VectorOpcode describe(Result (* /*function*/)(Sources...)) {
        VectorOpcode opcode{.loop =
                                [](const LaneOperands& operands) {
                                    loopOver<F, Sources...>(operands, std::index_sequence_for<Sources...>());
                                },
                            .writesBit = std::is_class_v<Result> || std::is_same_v<Result, bool>,
                            .sourceCount = sizeof...(Sources),
                            .sources = {ValueType::of<Sources>()...}};
        if constexpr (std::is_class_v<Result>) {
            opcode.result = ValueType::of<decltype(Result::value)>();
        } else {
            opcode.result = ValueType::of<Result>();
        }
        if (std::is_same_v<Result, double> || (std::is_same_v<Sources, double> || ...))
            opcode.unit = Unit::doublePrecision;
        return opcode;
    }

    std::map<std::string, VectorOpcode> table_;
};

void addIntegerOpcodes(VectorOpcodes& table);
void addFloatOpcodes(VectorOpcodes& table);

}  // namespace simulator
