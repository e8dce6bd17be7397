#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <string>
#include <vector>

#include "base/qualifiers.hpp"

// An expression as a list of nodes, each of which uses only earlier ones. A pass forwards gives the value, and a pass
// backwards gives the exact derivatives with respect to all variables.
namespace wavemd::pull {

enum class Operation : std::uint8_t {
    // clang-format off
    constant, coordinate, time, select,
    add, subtract, multiply, divide, power, atan2, min, max, less, lessEqual, equal, notEqual, both, either,
    negate, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh, log, exp, sqrt, abs, sign, round,
    // clang-format on
};

struct Node {
    Operation operation{};
    int a = 0, b = 0;   // the operands' nodes (b = a with one operand); for `coordinate`, a is its index
    int condition = 0;  // `select` gives a if this node is not 0, and otherwise b
    double constant = 0;
};

/// Compiles muParser's language with the variables x1 to x<coordinateCount> and t. The last node is the result.
/// Throws an Error with the position of a mistake.
std::vector<Node> compileExpression(const std::string& text, int coordinateCount);

/// f(a, b) and its two partial derivatives.
struct Outcome {
    double value = 0, byA = 0, byB = 0;
};

WAVEMD_HOST_DEVICE Outcome truth(bool holds) { return {holds ? 1.0 : 0.0}; }
WAVEMD_HOST_DEVICE Outcome choice(bool first, double a, double b) {
    return first ? Outcome{a, 1, 0} : Outcome{b, 0, 1};
}

WAVEMD_HOST_DEVICE Outcome raised(double a, double b) {
    const double value = std::pow(a, b);
    return {value, b == 0 ? 0 : b * std::pow(a, b - 1), a > 0 ? value * std::log(a) : 0};
}

WAVEMD_HOST_DEVICE Outcome applyFunction(Operation operation, double a) {
    switch (operation) {
        case Operation::sin: return {std::sin(a), std::cos(a)};
        case Operation::cos: return {std::cos(a), -std::sin(a)};
        case Operation::tan: return {std::tan(a), 1 / (std::cos(a) * std::cos(a))};
        case Operation::asin: return {std::asin(a), 1 / std::sqrt(1 - a * a)};
        case Operation::acos: return {std::acos(a), -1 / std::sqrt(1 - a * a)};
        case Operation::atan: return {std::atan(a), 1 / (1 + a * a)};
        case Operation::sinh: return {std::sinh(a), std::cosh(a)};
        case Operation::cosh: return {std::cosh(a), std::sinh(a)};
        case Operation::tanh: return {std::tanh(a), 1 / (std::cosh(a) * std::cosh(a))};
        case Operation::asinh: return {std::asinh(a), 1 / std::sqrt(a * a + 1)};
        case Operation::acosh: return {std::acosh(a), 1 / std::sqrt(a * a - 1)};
        case Operation::atanh: return {std::atanh(a), 1 / (1 - a * a)};
        case Operation::log: return {std::log(a), 1 / a};
        case Operation::exp: return {std::exp(a), std::exp(a)};
        case Operation::sqrt: return {std::sqrt(a), 0.5 / std::sqrt(a)};
        case Operation::abs: return {std::abs(a), a < 0 ? -1.0 : 1.0};
        case Operation::sign: return {a < 0 ? -1.0 : truth(a > 0).value};
        case Operation::round: return {std::floor(a + 0.5)};
        default: return {-a, -1};
    }
}

WAVEMD_HOST_DEVICE Outcome apply(Operation operation, double a, double b) {
    switch (operation) {
        case Operation::add: return {a + b, 1, 1};
        case Operation::subtract: return {a - b, 1, -1};
        case Operation::multiply: return {a * b, b, a};
        case Operation::divide: return {a / b, 1 / b, -a / (b * b)};
        case Operation::power: return raised(a, b);
        case Operation::atan2: return {std::atan2(a, b), b / (a * a + b * b), -a / (a * a + b * b)};
        case Operation::min: return choice(!(b < a), a, b);
        case Operation::max: return choice(!(a < b), a, b);
        case Operation::less: return truth(a < b);
        case Operation::lessEqual: return truth(a <= b);
        case Operation::equal: return truth(a == b);
        case Operation::notEqual: return truth(a != b);
        case Operation::both: return truth(a != 0 && b != 0);
        case Operation::either: return truth(a != 0 || b != 0);
        default: return applyFunction(operation, a);
    }
}

/// What an evaluation keeps of a node.
struct TapeEntry {
    Outcome outcome;
    double weight = 0;  // of this node in the result
};

/// Evaluates the nodes [first, end), whose operands count from `first`. `variable(node)` gives a variable's value.
template <class Nodes, class Tape, class Variable>
WAVEMD_DEVICE double evaluate(const Nodes& nodes, const Tape& tape, int first, int end, const Variable& variable) {
    const auto valueOf = [&](int operand) { return tape[first + operand].outcome.value; };
    for (int at = first; at < end; ++at) {
        const Node node = nodes[at];
        Outcome outcome{node.constant};
        if (node.operation == Operation::coordinate || node.operation == Operation::time) {
            outcome.value = variable(node);
        } else if (node.operation == Operation::select) {
            outcome = choice(valueOf(node.condition) != 0, valueOf(node.a), valueOf(node.b));
        } else if (node.operation != Operation::constant) {
            outcome = apply(node.operation, valueOf(node.a), valueOf(node.b));
        }
        tape[at] = {outcome, 0};
    }
    return tape[end - 1].outcome.value;
}

/// After evaluate(), calls `take(node, seed * derivative)` for each variable's node. A factor of 0 ends a chain, so the
/// branch that a condition did not take cannot spoil the result, whatever its values.
template <class Nodes, class Tape, class Take>
WAVEMD_DEVICE void differentiate(const Nodes& nodes, const Tape& tape, int first, int end, double seed,
                                 const Take& take) {
    tape[end - 1].weight = seed;
    for (int at = end - 1; at >= first; --at) {
        const Node node = nodes[at];
        const TapeEntry entry = tape[at];
        if (entry.weight == 0) continue;
        if (node.operation == Operation::coordinate || node.operation == Operation::time) take(node, entry.weight);
        if (entry.outcome.byA != 0) tape[first + node.a].weight += entry.weight * entry.outcome.byA;
        if (entry.outcome.byB != 0) tape[first + node.b].weight += entry.weight * entry.outcome.byB;
    }
}

}  // namespace wavemd::pull
