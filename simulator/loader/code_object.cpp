#include "loader/code_object.hpp"

#include <elf.h>
#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>
#include <llvm/BinaryFormat/MsgPackDocument.h>

#include <cstring>

namespace simulator {
namespace {

template <class T>
T valueAt(const void* bytes, std::size_t offset) {
    T value;
    std::memcpy(&value, static_cast<const char*>(bytes) + offset, sizeof(T));
    return value;
}

template <class T>
std::vector<T> tableAt(std::span<const char> file, std::size_t offset, std::size_t count) {
    std::vector<T> table;
    table.reserve(count);
    for (std::size_t i = 0; i < count; ++i) table.push_back(valueAt<T>(file.data(), offset + i * sizeof(T)));
    return table;
}

template <class T>
std::vector<T> entriesOf(std::span<const char> file, const Elf64_Shdr& section) {
    return tableAt<T>(file, section.sh_offset, section.sh_size / sizeof(T));
}

/// Applies the relocations, and gives the dynamic symbols.
std::map<std::string, Address> link(std::span<const char> file, Address base, std::span<std::byte> image) {
    constexpr unsigned absolute64 = 3;
    constexpr unsigned relative64 = 13;
    const auto header = valueAt<Elf64_Ehdr>(file.data(), 0);
    const auto sections = tableAt<Elf64_Shdr>(file, header.e_shoff, header.e_shnum);
    std::map<std::string, Address> symbols;
    for (const Elf64_Shdr& section : sections) {
        if (section.sh_type == SHT_DYNSYM) {
            for (const Elf64_Sym& symbol : entriesOf<Elf64_Sym>(file, section)) {
                symbols[&file[sections[section.sh_link].sh_offset + symbol.st_name]] = base + symbol.st_value;
            }
        }
        if (section.sh_type != SHT_RELA) continue;
        const auto targets = entriesOf<Elf64_Sym>(file, sections[section.sh_link]);
        for (const Elf64_Rela& relocation : entriesOf<Elf64_Rela>(file, section)) {
            const auto type = ELF64_R_TYPE(relocation.r_info);
            if (type != absolute64 && type != relative64) fail("the relocation type {} is unknown", type);
            const Address value = base + targets.at(ELF64_R_SYM(relocation.r_info)).st_value + relocation.r_addend;
            std::memcpy(&image[relocation.r_offset], &value, sizeof(value));
        }
    }
    return symbols;
}

std::shared_ptr<void> makeDisassembler(const Card& card) {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
    const std::string features = fmt::format("+wavefrontsize{}", card.waveSize());
    return {LLVMCreateDisasmCPUFeatures("amdgcn-amd-amdhsa", card.processor.c_str(), features.c_str(), nullptr, 0,
                                        nullptr, nullptr),
            LLVMDisasmDispose};
}

}  // namespace

std::span<const char> CodeObject::chooseFrom(const char* bundle, const Card& card) {
    constexpr std::string_view magic = "__CLANG_OFFLOAD_BUNDLE__";
    if (std::string_view(bundle, magic.size()) != magic)
        fail("the code is compressed; build it with --no-offload-compress");
    struct Entry {
        std::uint64_t offset, bytes, nameBytes;
    };
    std::span<const char> chosen;
    std::size_t at = magic.size() + sizeof(std::uint64_t);
    for (auto left = valueAt<std::uint64_t>(bundle, magic.size()); left > 0; --left) {
        const auto entry = valueAt<Entry>(bundle, at);
        const std::string_view name(bundle + at + sizeof(Entry), entry.nameBytes);
        at += sizeof(Entry) + entry.nameBytes;
        const std::string_view target = name.substr(std::min(name.find("gfx"), name.size()));
        // The card's own code goes before that of its family.
        if (card.runs(target) && (chosen.empty() || target.starts_with(card.processor)))
            chosen = {bundle + entry.offset, entry.bytes};
    }
    return chosen;
}

CodeObject::CodeObject(std::span<const char> file, const Card& card, DeviceMemory& memory) : card_(card) {
    static const std::shared_ptr<void> shared = makeDisassembler(card);
    disassembler_ = shared;
    const auto header = valueAt<Elf64_Ehdr>(file.data(), 0);
    const auto segments = tableAt<Elf64_Phdr>(file, header.e_phoff, header.e_phnum);
    std::size_t bytes = 0;
    for (const Elf64_Phdr& segment : segments) bytes = std::max(bytes, segment.p_vaddr + segment.p_memsz);
    base_ = memory.allocate(bytes);
    image_ = {memory.at(base_, bytes, true), bytes};
    std::ranges::fill(image_, std::byte{0});
    for (const Elf64_Phdr& segment : segments) {
        if (segment.p_type != PT_LOAD) continue;
        std::memcpy(&image_[segment.p_vaddr], &file[segment.p_offset], segment.p_filesz);
        if ((segment.p_flags & PF_X) == 0) continue;
        codeStart_ = base_ + segment.p_vaddr;
        codeEnd_ = codeStart_ + segment.p_filesz;
    }
    const std::map<std::string, Address> symbols = link(file, base_, image_);
    memory.makeReadOnly(base_);
    instructions_.resize(bytes / sizeof(Word));
    for (const Elf64_Phdr& segment : segments) {
        if (segment.p_type == PT_NOTE) readMetadata(file.subspan(segment.p_offset, segment.p_filesz), symbols);
    }
}

void CodeObject::readMetadata(std::span<const char> notes, const std::map<std::string, Address>& symbols) {
    constexpr unsigned metadataType = 32;
    const auto padded = [](std::size_t bytes) { return (bytes + 3) / 4 * 4; };
    for (std::size_t at = 0; at < notes.size();) {
        const auto note = valueAt<Elf64_Nhdr>(notes.data(), at);
        const std::size_t start = at + sizeof(note) + padded(note.n_namesz);
        at = start + padded(note.n_descsz);
        if (note.n_type != metadataType) continue;
        llvm::msgpack::Document document;
        if (!document.readFromBlob({&notes[start], note.n_descsz}, false)) fail("the code's metadata is damaged");
        for (llvm::msgpack::DocNode& node : document.getRoot().getMap()["amdhsa.kernels"].getArray()) {
            llvm::msgpack::MapDocNode& entry = node.getMap();
            const Address described = symbols.at(entry[".symbol"].getString().str());
            const auto descriptor = valueAt<KernelDescriptor>(image_.data(), described - base_);
            Kernel kernel{.code = this,
                          .symbol = entry[".name"].getString().str(),
                          .entry = described + descriptor.entryOffset,
                          .descriptor = descriptor,
                          .argumentBytes = entry[".kernarg_segment_size"].getUInt(),
                          .largestBlock = entry[".max_flat_workgroup_size"].getUInt()};
            for (llvm::msgpack::DocNode& argument : entry[".args"].getArray(true)) {
                llvm::msgpack::MapDocNode& fields = argument.getMap();
                kernel.arguments.push_back(
                    {fields[".value_kind"].getString().str(), fields[".offset"].getUInt(), fields[".size"].getUInt()});
            }
            kernels_[kernel.symbol] = kernel;
        }
    }
}

const Kernel* CodeObject::kernelNamed(const std::string& symbol) const {
    const auto found = kernels_.find(symbol);
    return found == kernels_.end() ? nullptr : &found->second;
}

std::pair<std::string, int> CodeObject::disassemble(Address address) const {
    if (address < codeStart_ || address >= codeEnd_ || address % sizeof(Word) != 0) return {"none", 0};
    std::array<char, 512> text{};
    auto* bytes = reinterpret_cast<std::uint8_t*>(&image_[address - base_]);
    const std::size_t size =
        LLVMDisasmInstruction(disassembler_.get(), bytes, codeEnd_ - address, 0, text.data(), text.size());
    if (size == 0) return {fmt::format(".long {:#x}", valueAt<Word>(bytes, 0)), 0};
    return {llvm::StringRef(text.data()).trim().str(), static_cast<int>(size)};
}

Instruction& CodeObject::decode(Address address) {
    if (address < codeStart_ || address >= codeEnd_) fail("the wave has left the code");
    const auto [text, bytes] = disassemble(address);
    if (bytes == 0) fail("the opcode is unknown");
    auto instruction = std::make_unique<Instruction>(interpret(text, card_));
    instruction->bytes = bytes;
    return *(instructions_[(address - base_) / sizeof(Word)] = std::move(instruction));
}

}  // namespace simulator
