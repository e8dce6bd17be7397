#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace wavemd::io {

/// Does tasks in order, beside the thread that feeds the device. After a task has thrown, the rest are dropped.
class WriterThread {
public:
    WriterThread();
    WriterThread(const WriterThread&) = delete;
    WriterThread& operator=(const WriterThread&) = delete;
    /// Lets the waiting tasks finish.
    ~WriterThread();

    /// `bytes` is the memory that the task holds. The call waits while the backlog is large, and throws the exception
    /// of an earlier task.
    void post(std::function<void()> task, std::size_t bytes = 0);
    /// Waits for all tasks, and throws the exception of one.
    void drain();

private:
    struct Task {
        std::function<void()> work;
        std::size_t bytes = 0;
    };

    void serve();

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Task> tasks_;  // the first may be running
    std::size_t backlogBytes_ = 0;
    bool closing_ = false;
    std::exception_ptr failure_;
    std::thread thread_;
};

}  // namespace wavemd::io
