#pragma once

#include <sys/types.h>

#include "verify/trial.hpp"

namespace wavemd::verify {

/// Runs trials in a child process, which it replaces after a crash or a hang. This process never touches the device,
/// and must not have done so before, since a GPU's runtime does not survive a fork.
class Worker {
public:
    /// Throws an Error if the device cannot be opened.
    Worker(const std::vector<Check>& checks, const Options& options);
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;
    ~Worker();

    const gpu::DeviceProperties& device() const { return device_; }
    std::string busId() const;
    /// Throws an Error if the check cannot be made at all.
    Outcome run(const Trial& trial);

private:
    struct Mailbox;
    enum class Answer : std::uint8_t { given, died, silent };

    void start();
    [[noreturn]] void serve(int socket) noexcept;
    Answer await();
    /// Returns how the child ended.
    std::string stop();

    const std::vector<Check>& checks_;
    const Options& options_;
    std::unique_ptr<Mailbox, void (*)(Mailbox*)> mailbox_;
    gpu::DeviceProperties device_;
    pid_t child_ = 0;
    int socket_ = -1;
};

}  // namespace wavemd::verify
