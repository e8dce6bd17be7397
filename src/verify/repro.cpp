#include "verify/repro.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "base/error.hpp"
#include "io/output_file.hpp"
#include "verify/snapshot.hpp"

namespace wavemd::verify {
namespace {

void writeBytes(const std::string& path, const void* bytes, std::size_t size) {
    io::writeFile(path, {static_cast<const char*>(bytes), size});
}

std::string launchFolder(const std::string& folder, int number) { return fmt::format("{}/launch-{}", folder, number); }

void writeBuffers(const std::string& folder, const char* suffix, const Snapshot& snapshot) {
    for (std::size_t i = 0; i < snapshot.operands().size(); ++i) {
        writeBytes(fmt::format("{}/buffer-{}.{}", folder, i, suffix), snapshot.contents(i).data(),
                   snapshot.contents(i).size());
    }
}

std::string describeLaunch(const gpu::Launch& launch, const Snapshot& snapshot) {
    std::string text = fmt::format(
        "version 1\nkernel {}\nblocks {}\nblock-size {}\nitems {}\ndynamic-shared-bytes {}\n", launch.kernel->name,
        launch.blocks, launch.kernel->blockSize, launch.extent.items, launch.extent.dynamicSharedBytes);
    for (std::size_t i = 0; i < snapshot.operands().size(); ++i) {
        const Operand& operand = snapshot.operands()[i];
        text += fmt::format("buffer {} address {} pointers-at", i, static_cast<void*>(operand.address));
        for (const std::size_t offset : operand.pointerOffsets) text += fmt::format(" {}", offset);
        text += "\n";
    }
    return text;
}

}  // namespace

void recordBefore(const std::string& folder, int number, gpu::Stream& stream, gpu::Stream& emulator,
                  const gpu::Launch& launch) {
    const std::string own = launchFolder(folder, number);
    std::filesystem::create_directories(own);
    const Snapshot snapshot(stream, launch);
    io::writeFile(own + "/launch.txt", describeLaunch(launch, snapshot));
    writeBytes(own + "/arguments", launch.arguments, launch.kernel->argumentBytes);
    writeBuffers(own, "before", snapshot);
    snapshot.emulate(emulator);
    writeBuffers(own, "expected", snapshot);
}

void recordAfter(const std::string& folder, int number, gpu::Stream& stream, const gpu::Launch& launch) {
    writeBuffers(launchFolder(folder, number), "found", Snapshot(stream, launch));
}

void startRepro(const std::string& folder, const std::string& kernel, const std::string& report) {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (!error) std::filesystem::copy_file("/proc/self/exe", folder + "/wavemd", error);
    if (error) throw Error(fmt::format("Could not put a copy of wavemd into {}: {}.", folder, error.message()));
    io::writeFile(folder + "/README.txt", fmt::format(R"(Kernel {0} fails on this node. To see it fail:

    ./wavemd verify -only {0}

The program holds the kernel's fast and safe code objects. Its source is the *.kernel.cpp file that has the name "{0}".
The kernel's parameters are the bytes of `arguments`, and then two ints: the items and the dynamic shared bytes.

Each launch-N folder holds one launch of the failing check:

    launch.txt         the grid, and for each buffer its address and the offsets in `arguments` that point into it
    buffer-I.before    the buffer before the launch
    buffer-I.expected  what the same source gives when the host compiler builds it; floats differ by rounding, and
                       lists that atomics fill differ in order
    buffer-I.found     what the device gave; missing if the launch faulted, hung or overran

{1})",
                                                      kernel, report));
}

}  // namespace wavemd::verify
