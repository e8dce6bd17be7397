// HIP's calls that register and launch kernels. The limits and their errors are those of ROCm's runtime.

#include <cstring>
#include <limits>

#include "runtime/node.hpp"

using simulator::call;
using simulator::CodeObject;
using simulator::Extent;
using simulator::Kernel;
using simulator::Node;

namespace {

/// What clang hands to __hipRegisterFatBinary.
struct FatBinary {
    unsigned magic, version;
    const char* bundle;
};

struct Registered {
    const char* bundle;
    const char* symbol;
};

/// By the address that stands for the kernel on the host. It is filled before main() starts, and so before any fork.
std::map<const void*, Registered>& registry() {
    static std::map<const void*, Registered> kernels;
    return kernels;
}

hipError_t callWith(const void* function, const std::function<hipError_t(Node&, const Kernel&)>& action) {
    return call([&](Node& node) {
        const auto found = registry().find(function);
        if (found == registry().end()) return hipErrorInvalidDeviceFunction;
        std::unique_ptr<CodeObject>& code = node.loaded[found->second.bundle];
        if (!code) {
            const std::span<const char> file = CodeObject::chooseFrom(found->second.bundle, node.card);
            if (file.empty()) return hipErrorNoBinaryForGpu;
            code = std::make_unique<CodeObject>(file, node.card, node.memory);
        }
        const Kernel* kernel = code->kernelNamed(found->second.symbol);
        return kernel != nullptr ? action(node, *kernel) : hipErrorInvalidDeviceFunction;
    });
}

hipError_t checkShape(const Node& node, const Kernel& kernel, Extent grid, Extent block, std::size_t dynamicBytes) {
    constexpr std::size_t mostThreads = 1024;
    for (int axis = 0; axis < 3; ++axis) {
        const std::size_t threads = std::size_t{grid[axis]} * block[axis];
        if (threads == 0 || threads > std::numeric_limits<std::uint32_t>::max()) return hipErrorInvalidConfiguration;
    }
    const std::size_t threads = simulator::volumeOf(block);
    if (dynamicBytes > node.card.localBytes - kernel.descriptor.localBytes || threads > mostThreads)
        return hipErrorInvalidValue;
    return threads > kernel.largestBlock ? hipErrorLaunchFailure : hipSuccess;
}

/// As a kernel finds them, with zeros for the hidden ones.
std::vector<std::byte> copyArguments(const Kernel& kernel, void** arguments) {
    std::vector<std::byte> segment(kernel.argumentBytes);
    for (const Kernel::Argument& argument : kernel.arguments) {
        if (!argument.isHidden()) std::memcpy(&segment[argument.offset], *arguments++, argument.bytes);
    }
    return segment;
}

}  // namespace

hipError_t hipFuncGetAttributes(hipFuncAttributes* attr, const void* func) {
    return callWith(func, [=](Node& node, const Kernel& kernel) {
        *attr = {};
        attr->sharedSizeBytes = kernel.descriptor.localBytes;
        attr->localSizeBytes = kernel.descriptor.scratchBytes;
        attr->maxDynamicSharedSizeBytes = static_cast<int>(node.card.localBytes - kernel.descriptor.localBytes);
        attr->maxThreadsPerBlock = static_cast<int>(kernel.largestBlock);
        return hipSuccess;
    });
}

hipError_t hipLaunchKernel(const void* function_address, dim3 numBlocks, dim3 dimBlocks, void** args,
                           size_t sharedMemBytes, hipStream_t stream) {
    return callWith(function_address, [=](Node& node, const Kernel& kernel) {
        const Extent grid{numBlocks.x, numBlocks.y, numBlocks.z};
        const Extent block{dimBlocks.x, dimBlocks.y, dimBlocks.z};
        if (const hipError_t status = checkShape(node, kernel, grid, block, sharedMemBytes); status != hipSuccess)
            return status;
        simulator::Stream* queue = node.streamOf(stream, true);
        if (queue == nullptr) return hipErrorInvalidHandle;
        node.submit(*queue, [=, &node, &kernel, values = copyArguments(kernel, args)](simulator::Stream& to) {
            auto launch = std::make_unique<simulator::Launch>(kernel, node.card, node.memory, grid, block,
                                                              sharedMemBytes, values);
            node.streams.launch(to, std::make_shared<simulator::Dispatch>(std::move(launch), node.log));
        });
        return hipSuccess;
    });
}

/// Each kernel's stub on the host refers to this, but only the <<<...>>> syntax calls a stub.
hipError_t __hipPopCallConfiguration(dim3* /*gridDim*/, dim3* /*blockDim*/, size_t* /*sharedMem*/,
                                     hipStream_t* /*stream*/) {
    return call([](Node&) -> hipError_t { simulator::fail("kernels must be launched with hipLaunchKernel"); });
}

extern "C" {
const void* __hipRegisterFatBinary(const FatBinary* binary) { return binary; }
void __hipUnregisterFatBinary(const FatBinary* /*binary*/) {}
void __hipRegisterFunction(const FatBinary* binary, const void* function, const char* /*stub*/, const char* symbol,
                           ...) {
    registry()[function] = {binary->bundle, symbol};
}
}
