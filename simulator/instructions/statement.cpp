#include "instructions/statement.hpp"

#include <cctype>
#include <cstdio>

namespace simulator {
namespace {

/// Splits at the commas and spaces that lie outside brackets.
std::vector<std::string> wordsOf(std::string_view text) {
    std::vector<std::string> words(1);
    int depth = 0;
    for (const char c : text) {
        depth += c == '(' || c == '[' ? 1 : c == ')' || c == ']' ? -1 : 0;
        if (depth > 0 || (c != ',' && std::isspace(c) == 0)) {
            words.back() += c;
        } else if (!words.back().empty()) {
            words.emplace_back();
        }
    }
    if (words.back().empty()) words.pop_back();
    return words;
}

bool unwrap(std::string& word, std::string_view before, std::string_view after) {
    if (word.size() <= before.size() + after.size() || !word.starts_with(before) || !word.ends_with(after))
        return false;
    word = word.substr(before.size(), word.size() - before.size() - after.size());
    return true;
}

bool isNumber(const std::string& word) { return std::isdigit(word[word.starts_with('-') ? 1 : 0]) != 0; }

std::optional<Registers> registersOf(const std::string& word) {
    static const std::map<std::string, Registers> named{{"vcc", {reg::vcc, 2}},
                                                        {"vcc_lo", {reg::vcc, 1}},
                                                        {"vcc_hi", {reg::vcc + 1, 1}},
                                                        {"exec", {reg::exec, 2}},
                                                        {"exec_lo", {reg::exec, 1}},
                                                        {"exec_hi", {reg::exec + 1, 1}},
                                                        {"flat_scratch", {reg::flatScratch, 2}},
                                                        {"flat_scratch_lo", {reg::flatScratch, 1}},
                                                        {"flat_scratch_hi", {reg::flatScratch + 1, 1}},
                                                        {"m0", {reg::m0, 1}},
                                                        {"src_scc", {reg::scc, 1}}};
    if (const auto found = named.find(word); found != named.end()) return found->second;
    const int file = word[0] == 's'   ? 0
                     : word[0] == 'v' ? reg::firstVector
                     : word[0] == 'a' ? reg::firstAccumulator
                                      : -1;
    if (file < 0) return std::nullopt;
    if (std::isdigit(word[1]) != 0) return Registers{file + std::stoi(word.substr(1)), 1};
    if (word[1] != '[') return std::nullopt;
    const int first = std::stoi(word.substr(2));
    return Registers{file + first, std::stoi(word.substr(word.find(':') + 1)) - first + 1};
}

std::optional<Operand> plainOperandOf(std::string word) {
    using Kind = Operand::Kind;
    if (word == "off" || word == "null") return Operand{};
    if (word == "src_shared_base") return Operand{.kind = Kind::integer, .constant = Address{localAperture} << 32};
    if (word == "src_private_base") return Operand{.kind = Kind::integer, .constant = Address{scratchAperture} << 32};
    if (unwrap(word, "lit(", ")") || word.starts_with("0x")) {
        return Operand{.kind = Kind::literal, .constant = std::stoull(word, nullptr, 0)};
    }
    if (isNumber(word) && word.find('.') != std::string::npos) {
        // The inline constant 1 / (2 pi) is printed with few digits in instructions for floats, which rounds alike.
        return Operand{.kind = Kind::real, .constant = std::bit_cast<std::uint64_t>(std::stod(word))};
    }
    if (isNumber(word)) {
        return Operand{.kind = Kind::integer, .constant = static_cast<std::uint64_t>(std::stoll(word, nullptr, 0))};
    }
    const std::optional<Registers> registers = registersOf(word);
    return registers ? std::optional(Operand::of(*registers)) : std::nullopt;
}

std::optional<Operand> operandOf(std::string word) {
    const bool signExtends = unwrap(word, "sext(", ")");
    const bool negated = unwrap(word, "neg(", ")") || (!isNumber(word) && unwrap(word, "-", ""));
    const bool absolute = unwrap(word, "|", "|");
    const Field field = unwrap(word, "", ".l") ? Field{0, 16} : unwrap(word, "", ".h") ? Field{16, 16} : Field{};
    std::optional<Operand> operand = plainOperandOf(word);
    if (operand) {
        operand->signExtends = signExtends;
        operand->negated = negated;
        operand->absolute = absolute;
        operand->field = field;
    }
    return operand;
}

}  // namespace

void Operand::expand(int bytes, bool isFloat, bool isSigned) {
    if (kind == Kind::real && bytes < 8)
        constant = std::bit_cast<Word>(static_cast<float>(std::bit_cast<double>(constant)));
    if (kind == Kind::literal && bytes == 8) {
        const auto word = static_cast<Word>(constant);  // a double takes it as its upper half
        constant = isFloat ? constant << 32 : isSigned ? std::int64_t{static_cast<std::int32_t>(word)} : word;
    }
    if (bytes < 8) constant = static_cast<Word>(constant);
    if (kind == Kind::real || kind == Kind::literal) kind = Kind::integer;
}

Statement::Statement(std::string_view text) {
    const std::vector<std::string> words = wordsOf(text);
    name = words.at(0);
    for (std::size_t i = 1; i < words.size(); ++i) {
        const std::string& word = words[i];
        if (const std::optional<Operand> operand = operandOf(word)) {
            operands.push_back(*operand);
        } else {
            const std::size_t end = word.find_first_of(":(");
            modifiers[word.substr(0, end)] = end == std::string::npos ? "" : word.substr(end + 1);
        }
    }
}

std::optional<std::string> Statement::take(std::string_view modifier) {
    const auto found = modifiers.find(modifier);
    return found == modifiers.end() ? std::nullopt : std::optional(modifiers.extract(found).mapped());
}

int Statement::takeNumber(std::string_view modifier, int otherwise) {
    const std::optional<std::string> value = take(modifier);
    return value ? std::stoi(*value, nullptr, 0) : otherwise;
}

unsigned Statement::takeBits(std::string_view modifier, unsigned otherwise) {
    const std::optional<std::string> list = take(modifier);
    if (!list) return otherwise;
    unsigned bits = 0;
    for (std::size_t i = 1; i < list->size(); i += 2) bits |= ((*list)[i] == '1' ? 1U : 0U) << i / 2;
    return bits;
}

void Statement::requireOperands(std::size_t count) const {
    if (operands.size() == count) return;
    if (!modifiers.empty()) fail("the operand or modifier {} is unknown", modifiers.begin()->first);
    fail("this form of {} is unknown", name);
}

}  // namespace simulator
