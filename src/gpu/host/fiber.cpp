#include "gpu/host/fiber.hpp"

#include <boost/context/protected_fixedsize_stack.hpp>

namespace wavemd::gpu {
namespace {

/// Stacks start on page boundaries, so without an offset all their tops would share a few cache sets.
std::size_t cacheOffset(std::size_t fiber) { return fiber % 64 * 448; }

}  // namespace

FiberPool::~FiberPool() {
    for (std::size_t i = 1; i < fibers_.size(); ++i) {
#ifdef __SANITIZE_ADDRESS__
        __asan_unpoison_memory_region(static_cast<char*>(fibers_[i].stack.sp) - stackBytes_, stackBytes_);
#endif
        boost::context::protected_fixedsize_stack(stackBytes_).deallocate(fibers_[i].stack);
    }
}

void FiberPool::reset(int count, Main main, void* context) {
    main_ = main;
    context_ = context;
    for (std::size_t i = 1; i <= static_cast<std::size_t>(count); ++i) {
        if (i == fibers_.size())
            fibers_.push_back({{}, boost::context::protected_fixedsize_stack(stackBytes_).allocate()});
        Fiber& fiber = fibers_[i];
        char* top = static_cast<char*>(fiber.stack.sp) - cacheOffset(i);
#ifdef __SANITIZE_ADDRESS__
        // The frames that the fiber was left in still have their red zones.
        if (fiber.state != nullptr) __asan_unpoison_memory_region(fiber.state, top - static_cast<char*>(fiber.state));
#endif
        fiber.state = boost::context::detail::make_fcontext(top, stackBytes_ - cacheOffset(i), &start);
    }
}

void FiberPool::start(boost::context::detail::transfer_t transfer) {
    auto& pool = *static_cast<FiberPool*>(transfer.data);
    pool.finishSwitch(transfer.fctx, nullptr);
    pool.main_(pool.context_);
}

}  // namespace wavemd::gpu
