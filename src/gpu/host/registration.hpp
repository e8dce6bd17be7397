#pragma once

// Enters the host build of a kernel into the table. Include gpu/kernel.hpp instead.

namespace wavemd::gpu {
namespace detail {
[[noreturn]] void reportSecondBody(const char* first, const char* second);
}

inline namespace WAVEMD_BUILD {

template <class Body>
class Registration {
public:
    explicit Registration(const char* name) noexcept {
        Kernel& kernel = detail::kernelEntry<Arguments>();
        if (kernel.name != nullptr) detail::reportSecondBody(kernel.name, name);
        kernel.name = name;
        kernel.blockSize = Traits::blockSize();
        kernel.sharedBytes = Traits::sharedBytes();
        if constexpr (Traits::isItemKernel) kernel.runItems = &runItems;
        if constexpr (!Traits::isItemKernel || HasSums<Body>) kernel.runThread = &runOnFiber;
    }

private:
    using Arguments = typename Body::Arguments;
    using Traits = BodyTraits<Body>;

    static void runOnFiber(const HostThread& thread, const void* arguments) {
        runThread<Body>(Thread(thread), *static_cast<const Arguments*>(arguments), thread.block->extent.items,
                        thread.block->shared);
    }

    static void runItems(const void* untyped, int first, int last) {
        const Arguments& arguments = *static_cast<const Arguments*>(untyped);
        if constexpr (HasSums<Body>) {
            std::array<double, Body::sumCount> totals{};
            for (int item = first; item < last; ++item) {
                SumsOf<Body> sums{};
                runItemWithSums<Body>(item, arguments, sums);
                for (int k = 0; k < Body::sumCount; ++k) totals[k] += sums[k];
            }
            for (int k = 0; k < Body::sumCount; ++k) {
                if (totals[k] != 0) addTo(Body::sumAt(arguments, k), totals[k]);
            }
        } else {
            for (int item = first; item < last; ++item) Body::run(item, arguments);
        }
    }
};

/// For a twin that leaves some items to the kernel's own body.
template <class Arguments>
void runItemsOnHost(const Arguments& arguments, int first, int end) {
    detail::kernelFor<Arguments>->runItems(&arguments, first, end);
}

/// What the cpu device runs in place of a kernel: one call for the whole launch. It may use OpenMP.
template <class Arguments>
class CpuTwin {
public:
    explicit CpuTwin(void (*twin)(const Arguments&)) noexcept {
        static void (*typed)(const Arguments&) = nullptr;
        typed = twin;
        detail::kernelEntry<Arguments>().runTwin = [](const void* arguments) {
            typed(*static_cast<const Arguments*>(arguments));
        };
    }
};

}  // namespace WAVEMD_BUILD
}  // namespace wavemd::gpu
