#include "pull/expression.hpp"

#include <fmt/format.h>
#include <muParser.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "base/error.hpp"

namespace wavemd::pull {
namespace {

using NamedOperation = std::pair<std::string_view, Operation>;
constexpr std::array functionOperations = std::to_array<NamedOperation>({
    {"sin", Operation::sin},    {"cos", Operation::cos},     {"tan", Operation::tan},     {"asin", Operation::asin},
    {"acos", Operation::acos},  {"atan", Operation::atan},   {"sinh", Operation::sinh},   {"cosh", Operation::cosh},
    {"tanh", Operation::tanh},  {"asinh", Operation::asinh}, {"acosh", Operation::acosh}, {"atanh", Operation::atanh},
    {"log", Operation::log},    {"ln", Operation::log},      {"log2", Operation::log},    {"log10", Operation::log},
    {"exp", Operation::exp},    {"sqrt", Operation::sqrt},   {"abs", Operation::abs},     {"sign", Operation::sign},
    {"rint", Operation::round}, {"atan2", Operation::atan2}, {"min", Operation::min},     {"max", Operation::max},
    {"sum", Operation::add},    {"avg", Operation::add},     {"-", Operation::negate},
});

// muParser does not say where its own signs are, so these take their place.
double minusSign(double value) { return -value; }
double plusSign(double value) { return value; }

/// Runs muParser's stack code on nodes instead of numbers.
class Translator {
public:
    Translator(const mu::Parser& parser, const std::vector<double>& variables)
        : parser_(&parser), firstVariable_(variables.data()), bound_(variables.size(), unbound) {}

    std::vector<Node> translate() {
        for (const mu::SToken* token = parser_->GetByteCode().GetBase(); token->Cmd != mu::cmEND; ++token) take(*token);
        if (stack_.back() + 1 != static_cast<int>(nodes_.size())) combine(Operation::add, stack_.back(), number(0));
        return nodes_;
    }

private:
    static constexpr int unbound = -1;

    struct Branch {
        int condition;
        std::vector<int> bound;  // at the condition, and then at the end of the first branch
    };

    int append(const Node& node) {
        nodes_.push_back(node);
        return static_cast<int>(nodes_.size()) - 1;
    }
    int number(double value) { return append({.operation = Operation::constant, .constant = value}); }
    int combine(Operation operation, int a, int b) { return append({operation, a, b}); }

    int pop() {
        const int top = stack_.back();
        stack_.pop_back();
        return top;
    }

    int inputNode(int index) {
        return append({index + 1 == static_cast<int>(bound_.size()) ? Operation::time : Operation::coordinate, index});
    }

    int variable(const double* address) {
        const auto index = static_cast<int>(address - firstVariable_);
        return bound_[index] == unbound ? inputNode(index) : bound_[index];
    }

    int wholePower(const double* address, int exponent) {
        const int base = variable(address);
        int product = base;
        for (int k = 1; k < exponent; ++k) product = combine(Operation::multiply, product, base);
        return product;
    }

    int binary(Operation operation, bool swapped = false) {
        const int b = pop();
        const int a = pop();
        return swapped ? combine(operation, b, a) : combine(operation, a, b);
    }

    std::string nameOf(const mu::SToken& token) const {
        const void* address = reinterpret_cast<const void*>(token.Fun.cb._pRawFun);
        if (address == reinterpret_cast<const void*>(&minusSign)) return "-";
        if (address == reinterpret_cast<const void*>(&plusSign)) return "+";
        for (const auto& [name, callback] : parser_->GetFunDef()) {
            if (callback.GetAddr() == address) return name;
        }
        return "?";
    }

    int call(const mu::SToken& token) {
        const std::string name = nameOf(token);
        if (name == "+") return pop();
        const auto* known = std::ranges::find(functionOperations, name, &NamedOperation::first);
        if (known == functionOperations.end()) throw Error(fmt::format("the function {} has no derivative", name));

        const int count = std::abs(token.Fun.argc);
        const std::vector<int> arguments(stack_.end() - count, stack_.end());
        stack_.resize(stack_.size() - count);
        int result = token.Fun.argc == 1 ? combine(known->second, arguments[0], arguments[0]) : arguments[0];
        for (int k = 1; k < count; ++k) result = combine(known->second, result, arguments[k]);
        if (name == "avg") return combine(Operation::divide, result, number(count));
        if (name == "log2") return combine(Operation::divide, result, number(std::numbers::ln2));
        if (name == "log10") return combine(Operation::divide, result, number(std::numbers::ln10));
        return result;
    }

    int assign(const double* address) {
        const int value = pop();
        pop();
        return bound_[address - firstVariable_] = value;
    }

    /// Both branches are computed. The condition then picks the result, and each variable that a branch assigned.
    int endBranches() {
        const Branch branch = branches_.back();
        branches_.pop_back();
        for (int index = 0; index < static_cast<int>(bound_.size()); ++index) {
            if (branch.bound[index] == bound_[index]) continue;
            const int a = branch.bound[index] == unbound ? inputNode(index) : branch.bound[index];
            const int b = bound_[index] == unbound ? inputNode(index) : bound_[index];
            bound_[index] = append({Operation::select, a, b, branch.condition});
        }
        const int otherwise = pop();
        return append({Operation::select, pop(), otherwise, branch.condition});
    }

    int linear(const mu::SToken& token) {
        const int factor = number(token.Val.data);
        const int product = combine(Operation::multiply, variable(token.Val.ptr), factor);
        return combine(Operation::add, product, number(token.Val.data2));
    }

    int resultOf(const mu::SToken& token) {
        switch (token.Cmd) {
            case mu::cmVAL: return number(token.Val.data2);
            case mu::cmVAR: return variable(token.Val.ptr);
            case mu::cmVARPOW2: return wholePower(token.Val.ptr, 2);
            case mu::cmVARPOW3: return wholePower(token.Val.ptr, 3);
            case mu::cmVARPOW4: return wholePower(token.Val.ptr, 4);
            case mu::cmVARMUL: return linear(token);
            case mu::cmADD: return binary(Operation::add);
            case mu::cmSUB: return binary(Operation::subtract);
            case mu::cmMUL: return binary(Operation::multiply);
            case mu::cmDIV: return binary(Operation::divide);
            case mu::cmPOW: return binary(Operation::power);
            case mu::cmLT: return binary(Operation::less);
            case mu::cmGT: return binary(Operation::less, true);
            case mu::cmLE: return binary(Operation::lessEqual);
            case mu::cmGE: return binary(Operation::lessEqual, true);
            case mu::cmEQ: return binary(Operation::equal);
            case mu::cmNEQ: return binary(Operation::notEqual);
            case mu::cmLAND: return binary(Operation::both);
            case mu::cmLOR: return binary(Operation::either);
            case mu::cmASSIGN: return assign(token.Oprt.ptr);
            case mu::cmFUNC: return call(token);
            case mu::cmENDIF: return endBranches();
            default: throw Error(fmt::format("muParser gave the unknown instruction {}", static_cast<int>(token.Cmd)));
        }
    }

    void take(const mu::SToken& token) {
        if (token.Cmd == mu::cmIF) {
            branches_.push_back({pop(), bound_});
        } else if (token.Cmd == mu::cmELSE) {
            std::swap(branches_.back().bound, bound_);
        } else {
            const int result = resultOf(token);
            stack_.push_back(result);
        }
    }

    const mu::Parser* parser_;
    const double* firstVariable_;
    std::vector<int> bound_;  // for each variable, the node that was assigned to it
    std::vector<int> stack_;
    std::vector<Branch> branches_;
    std::vector<Node> nodes_;
};

}  // namespace

std::vector<Node> compileExpression(const std::string& text, int coordinateCount) {
    std::vector<double> variables(coordinateCount + 1);
    try {
        mu::Parser parser;
        parser.DefineInfixOprt("-", minusSign);
        parser.DefineInfixOprt("+", plusSign);
        for (int k = 0; k < coordinateCount; ++k) parser.DefineVar(fmt::format("x{}", k + 1), &variables[k]);
        parser.DefineVar("t", &variables.back());
        parser.SetExpr(text);
        parser.Eval();
        return Translator(parser, variables).translate();
    } catch (const mu::ParserError& error) {
        std::string message = error.GetMsg();
        if (message.ends_with('.')) message.pop_back();
        if (message.find("position") == std::string::npos) {
            const int length = static_cast<int>(text.size());
            message += fmt::format(" at position {}", error.GetPos() < 0 ? length : std::min(error.GetPos(), length));
        }
        throw Error(message);
    }
}

}  // namespace wavemd::pull
