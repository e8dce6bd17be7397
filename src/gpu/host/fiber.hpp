#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <boost/context/stack_context.hpp>
#include <cstddef>
#include <vector>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace wavemd::gpu {

/// Fibers that hand control straight to each other. Their stacks are reused, and never unwound.
class FiberPool {
public:
    static constexpr int caller = -1;  // the thread's own stack
    using Main = void (*)(void* context);

    explicit FiberPool(std::size_t stackBytes = std::size_t{256} * 1024) : stackBytes_(stackBytes) {}
    FiberPool(const FiberPool&) = delete;
    FiberPool& operator=(const FiberPool&) = delete;
    ~FiberPool();

    /// Makes `count` fibers start afresh in `main`, which must not return.
    void reset(int count, Main main, void* context);

    void switchTo(int fiber) {
        previous_ = current_;
        current_ = fiber + 1;
#ifdef __SANITIZE_ADDRESS__
        const boost::context::stack_context& stack = fibers_[current_].stack;
        void* fakeStack = nullptr;
        __sanitizer_start_switch_fiber(&fakeStack, static_cast<char*>(stack.sp) - stack.size, stack.size);
        finishSwitch(boost::context::detail::jump_fcontext(fibers_[current_].state, this).fctx, fakeStack);
#else
        finishSwitch(boost::context::detail::jump_fcontext(fibers_[current_].state, this).fctx, nullptr);
#endif
    }

private:
    struct Fiber {
        boost::context::detail::fcontext_t state{};
        boost::context::stack_context stack;
    };

    static void start(boost::context::detail::transfer_t transfer);

    void finishSwitch(boost::context::detail::fcontext_t suspended, [[maybe_unused]] void* fakeStack) {
        fibers_[previous_].state = suspended;
#ifdef __SANITIZE_ADDRESS__
        const void* bottom = nullptr;
        std::size_t size = 0;
        __sanitizer_finish_switch_fiber(fakeStack, &bottom, &size);
        if (previous_ == 0) {
            fibers_[0].stack.size = size;
            fibers_[0].stack.sp = static_cast<char*>(const_cast<void*>(bottom)) + size;
        }
#endif
    }

    std::size_t stackBytes_;
    std::vector<Fiber> fibers_{1};  // the caller comes first
    std::size_t current_{}, previous_{};
    Main main_{};
    void* context_{};
};

}  // namespace wavemd::gpu
