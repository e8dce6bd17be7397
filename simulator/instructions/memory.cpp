// Turns the statements that load, store or combine into accesses.

#include <algorithm>
#include <cstring>

#include "instructions/instruction.hpp"
#include "instructions/memory_access.hpp"

namespace simulator {
namespace {

using Space = MemoryAccess::Space;
using Action = MemoryAccess::Action;
using Combine = Wide (*)(Wide, Wide);

bool dropPrefix(std::string& name, std::string_view prefix) {
    return name.starts_with(prefix) && replacePart(name, prefix, "");
}

/// The bytes of a type, in the words of gfx9 or of gfx11; 0 if it is unknown.
int bytesOf(const std::string& type) {
    static const std::map<std::string, int> sizes{
        {"byte", 1},     {"ubyte", 1},  {"sbyte", 1},    {"b8", 1},    {"u8", 1},       {"i8", 1},
        {"short", 2},    {"ushort", 2}, {"sshort", 2},   {"b16", 2},   {"u16", 2},      {"i16", 2},
        {"dword", 4},    {"b32", 4},    {"dwordx2", 8},  {"b64", 8},   {"dwordx3", 12}, {"b96", 12},
        {"dwordx4", 16}, {"b128", 16},  {"dwordx8", 32}, {"b256", 32}, {"b512", 64},    {"dwordx16", 64}};
    const auto found = sizes.find(type);
    return found == sizes.end() ? 0 : found->second;
}

template <class T, class F>
Combine combining(F /*function*/) {
    using Bits = std::conditional_t<sizeof(T) == 4, Word, Wide>;
    return [](Wide old, Wide operand) -> Wide {
        return std::bit_cast<Bits>(static_cast<T>(
            F()(std::bit_cast<T>(static_cast<Bits>(old)), std::bit_cast<T>(static_cast<Bits>(operand)))));
    };
}

template <class T>
void addAtomics(std::map<std::string, Combine>& table, const std::string& type) {
    table["min_" + type] = combining<T>([](T old, T operand) { return std::min(old, operand); });
    table["max_" + type] = combining<T>([](T old, T operand) { return std::max(old, operand); });
    if constexpr (std::is_unsigned_v<T> || std::is_floating_point_v<T>)
        table["add_" + type] = combining<T>(std::plus<>());
    if constexpr (std::is_unsigned_v<T>) {
        const std::string bits = "b" + type.substr(1);
        table["sub_" + type] = combining<T>(std::minus<>());
        table["and_" + bits] = combining<T>(std::bit_and<>());
        table["or_" + bits] = combining<T>(std::bit_or<>());
        table["xor_" + bits] = combining<T>(std::bit_xor<>());
        for (const char* name : {"swap_", "wrxchg_", "storexchg_", "cmpswap_", "cmpst_", "cmpstore_"}) {
            table[name + bits] = [](Wide /*old*/, Wide operand) { return operand; };
        }
    }
}

/// Gives an atomic of gfx9 the name that it has on gfx11: smax_x2 is max_i64.
std::string withAtomicType(std::string name) {
    const std::string bits = dropSuffix(name, "_x2") ? "64" : "32";
    if (name.find('_') != std::string::npos) return name;
    if (name.ends_with("min") || name.ends_with("max")) return name.substr(1) + (name[0] == 's' ? "_i" : "_u") + bits;
    return name + (name == "add" || name == "sub" ? "_u" : "_b") + bits;
}

bool describeAtomic(const std::string& name, MemoryAccess& access) {
    static const auto table = [] {
        std::map<std::string, Combine> atomics;
        addAtomics<Word>(atomics, "u32");
        addAtomics<Int>(atomics, "i32");
        addAtomics<float>(atomics, "f32");
        addAtomics<Wide>(atomics, "u64");
        addAtomics<WideInt>(atomics, "i64");
        addAtomics<double>(atomics, "f64");
        return atomics;
    }();
    const auto found = table.find(withAtomicType(name));
    if (found == table.end()) return false;
    access.action = Action::atomic;
    access.combine = found->second;
    access.bytes = found->first.ends_with("64") ? 8 : 4;
    return true;
}

/// From what follows the space in a name. `stride` is the unit of the offsets of an access with two parts.
bool describeAction(std::string name, const Card& card, MemoryAccess& access, int& stride) {
    if (dropPrefix(name, "load") || dropPrefix(name, "read")) {
        access.action = Action::load;
    } else if (!name.starts_with("storexchg") && (dropPrefix(name, "store") || dropPrefix(name, "write"))) {
        access.action = Action::store;
    } else {
        dropPrefix(name, "atomic_");
        replacePart(name, "_rtn", "");
        return describeAtomic(name, access);
    }
    if (dropPrefix(name, "_2addr") || dropPrefix(name, "2")) access.partCount = 2;
    const bool isSpread = dropPrefix(name, "_stride64") || dropPrefix(name, "st64");
    if (const bool isUpper = replacePart(name, "_d16_hi", ""); isUpper || replacePart(name, "_d16", "")) {
        access.field = {static_cast<std::uint8_t>(isUpper ? 16 : 0), 16};
        access.keepsOtherHalf = card.features.find("sramecc+") == std::string::npos;
    }
    dropPrefix(name, "_");
    access.bytes = bytesOf(name);
    access.signExtends = name == "sbyte" || name == "sshort" || name.starts_with('i');
    stride = access.bytes * (isSpread ? 64 : 1);
    return access.bytes > 0;
}

/// Splits a run of registers in two.
std::pair<Registers, Registers> halves(Registers both) {
    return {{both.first, both.count / 2}, {both.first + both.count / 2, both.count / 2}};
}

/// The operands are the result if there is one, the vector address, the data, and the scalar address.
void takeOperands(Statement& statement, MemoryAccess& access, int stride) {
    std::vector<Operand>& operands = statement.operands;
    const bool isLocal = access.space == Space::local;
    const bool compares = statement.name.find("cmps") != std::string::npos;
    const std::size_t dataCount = access.action == Action::load                    ? 0
                                  : isLocal && (compares || access.partCount == 2) ? 2
                                                                                   : 1;
    const std::size_t scalarCount = isLocal || access.space == Space::flat ? 0 : 1;
    const std::size_t resultCount = operands.size() - 1 - dataCount - scalarCount;
    if (resultCount > 1) statement.requireOperands(0);
    if (resultCount == 1) {
        operands[0].isLoaded = true;
        access.results = operands[0].registers;
    }
    access.vectorAddress = operands[resultCount];
    if (scalarCount == 1) access.scalarAddress = operands.back();
    std::array<MemoryAccess::Part, 2>& parts = access.parts;
    parts[0].data = dataCount > 0 ? operands[resultCount + 1].registers : access.results;
    if (dataCount == 2) (compares ? access.expected : parts[1].data) = operands[resultCount + 2].registers;
    if (compares && !isLocal) std::tie(parts[0].data, access.expected) = halves(parts[0].data);
    if (statement.name.starts_with("ds_cmpst_")) std::swap(parts[0].data, access.expected);
    if (access.partCount == 1) {
        parts[0].offset = statement.takeNumber("offset", 0);
        return;
    }
    if (dataCount == 0) std::tie(parts[0].data, parts[1].data) = halves(access.results);
    parts[0].offset = std::int64_t{stride} * statement.takeNumber("offset0", 0);
    parts[1].offset = std::int64_t{stride} * statement.takeNumber("offset1", 0);
}

/// Gives a buffer instruction the operands of a scratch instruction, and returns its descriptor.
Registers takeDescriptor(Statement& statement, Action action) {
    statement.take("offen");
    statement.requireOperands(4);
    std::vector<Operand>& operands = statement.operands;
    const Registers descriptor = operands[2].registers;
    operands.erase(operands.begin() + 2);
    if (action != Action::load) std::swap(operands[0], operands[1]);
    return descriptor;
}

Meaning scalarLoadMeaning(Statement& statement) {
    statement.requireOperands(3);
    statement.operands[0].isLoaded = true;
    const Registers to = statement.operands[0].registers;
    const Registers base = statement.operands[1].registers;
    const Operand offset = statement.operands[2];
    const std::int64_t constant = statement.takeNumber("offset", 0) + static_cast<std::int64_t>(offset.constant);
    return {Unit::scalarMemory, [=](Wave& wave) {
                const Address address =
                    wave.readDefined(base, "is an address") + constant +
                    (offset.registers.count > 0 ? wave.readDefined(offset.registers, "is an address") : 0);
                if (address % sizeof(Word) != 0) fail("the address {:#x} is not aligned", address);
                const std::size_t bytes = to.count * sizeof(Word);
                std::memcpy(&wave.scalars[to.first], wave.memory->at(address, bytes, false), bytes);
                std::fill_n(&wave.undefinedBits[to.first], to.count, 0);
                wave.scoreboard.issue(Scoreboard::scalarMemory, {to, false, wave.executed});
                wave.counts->bytesRead += bytes;
            }};
}

void ignoreCachePolicy(Statement& statement) {
    for (const char* policy : {"glc", "slc", "dlc", "sc0", "sc1", "nt", "scc"}) statement.take(policy);
}

}  // namespace

Meaning memoryMeaning(Statement& statement, const Card& card) {
    static const std::map<std::string, std::pair<Space, Unit>> spaces{{"global", {Space::global, Unit::global}},
                                                                      {"flat", {Space::flat, Unit::flat}},
                                                                      {"scratch", {Space::scratch, Unit::scratch}},
                                                                      {"buffer", {Space::scratch, Unit::scratch}},
                                                                      {"ds", {Space::local, Unit::local}}};
    const std::string& name = statement.name;
    if (name.starts_with("s_load_")) {
        ignoreCachePolicy(statement);
        return scalarLoadMeaning(statement);
    }
    const auto space = spaces.find(name.substr(0, name.find('_')));
    if (space == spaces.end()) return {};
    MemoryAccess access{.space = space->second.first, .countsInOrder = card.generation > 9};
    int stride = 0;
    if (!describeAction(name.substr(space->first.size() + 1), card, access, stride)) return {};
    ignoreCachePolicy(statement);
    if (space->first == "buffer") access.descriptor = takeDescriptor(statement, access.action);
    takeOperands(statement, access, stride);
    return {space->second.second, access};
}

}  // namespace simulator
