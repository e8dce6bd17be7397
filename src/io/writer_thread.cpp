#include "io/writer_thread.hpp"

namespace wavemd::io {
namespace {

// Room for a few frames of a million atoms. The count bounds how far the files lag behind the run.
constexpr std::size_t mostBacklogBytes = std::size_t{64} << 20;
constexpr std::size_t mostBacklogTasks = 64;

}  // namespace

WriterThread::WriterThread() : thread_([this] { serve(); }) {}

WriterThread::~WriterThread() {
    {
        const std::scoped_lock lock(mutex_);
        closing_ = true;
    }
    changed_.notify_all();
    thread_.join();
}

void WriterThread::post(std::function<void()> task, std::size_t bytes) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return backlogBytes_ < mostBacklogBytes && tasks_.size() < mostBacklogTasks; });
    if (failure_) std::rethrow_exception(failure_);
    backlogBytes_ += bytes;
    tasks_.push_back({std::move(task), bytes});
    lock.unlock();
    changed_.notify_all();
}

void WriterThread::drain() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return tasks_.empty(); });

    if (failure_) std::rethrow_exception(failure_);
}

void WriterThread::serve() {
    std::unique_lock lock(mutex_);
    while (true) {
        changed_.wait(lock, [this] { return closing_ || !tasks_.empty(); });
        if (tasks_.empty()) return;
        std::exception_ptr failure = failure_;
        const Task& task = tasks_.front();
        lock.unlock();
        try {
            if (!failure) task.work();
        } catch (...) {
            failure = std::current_exception();
        }
        lock.lock();
        failure_ = failure;
        backlogBytes_ -= task.bytes;
        tasks_.pop_front();
        changed_.notify_all();
    }
}

}  // namespace wavemd::io
