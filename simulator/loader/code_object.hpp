#pragma once

#include <map>
#include <memory>
#include <span>

#include "instructions/instruction.hpp"

namespace simulator {

/// The 64 bytes with which a kernel tells the card how to start it; see LLVM's AMDGPUUsage.
struct KernelDescriptor {
    Word localBytes, scratchBytes, argumentBytes, reserved0;
    std::int64_t entryOffset;
    std::array<Word, 5> reserved1;
    Word resources3, resources1, resources2;
    std::uint16_t properties, preloadedArguments;
    Word reserved2;
};
static_assert(sizeof(KernelDescriptor) == 64);

class CodeObject;

struct Kernel {
    struct Argument {
        std::string kind;  // such as by_value or hidden_block_count_x
        std::size_t offset, bytes;

        bool isHidden() const { return kind.starts_with("hidden_"); }
    };

    CodeObject* code;
    std::string symbol;
    Address entry;
    KernelDescriptor descriptor;
    std::vector<Argument> arguments;
    std::size_t argumentBytes, largestBlock;
};

/// An ELF file for the card, loaded into its memory.
class CodeObject {
public:
    /// The file of an offload bundle that suits the card; empty if none does.
    static std::span<const char> chooseFrom(const char* bundle, const Card& card);

    CodeObject(std::span<const char> file, const Card& card, DeviceMemory& memory);

    /// Null if there is none.
    const Kernel* kernelNamed(const std::string& symbol) const;

    /// Decodes an instruction when it is first needed.
    Instruction& instructionAt(Address address) {
        const std::size_t index = (address - base_) / sizeof(Word);
        return index < instructions_.size() && instructions_[index] ? *instructions_[index] : decode(address);
    }

    /// As llvm-objdump gives it.
    Address addressInFile(Address address) const { return address - base_; }
    std::string textAt(Address address) const { return disassemble(address).first; }

private:
    Instruction& decode(Address address);
    /// The text and the size, which is 0 if there is no instruction.
    std::pair<std::string, int> disassemble(Address address) const;
    void readMetadata(std::span<const char> notes, const std::map<std::string, Address>& symbols);

    const Card& card_;
    Address base_;
    std::span<std::byte> image_;
    Address codeStart_ = 0, codeEnd_ = 0;
    std::map<std::string, Kernel> kernels_;
    std::vector<std::unique_ptr<Instruction>> instructions_;  // for each word of the image
    std::shared_ptr<void> disassembler_;
};

}  // namespace simulator
