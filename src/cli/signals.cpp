#include "cli/signals.hpp"

#include <atomic>
#include <csignal>
#include <cstdlib>

namespace wavemd::cli {
namespace {

// Global, since a signal handler can reach nothing else.
std::atomic<int> stopSignals;
std::atomic<int> latestStopSignal;

void countStopSignal(int number) {
    latestStopSignal = number;
    if (++stopSignals > 2) std::abort();
}

void setHandler(int number, void (*handler)(int)) {
    struct sigaction action{};
    action.sa_handler = handler;
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
}

}  // namespace

SignalScope::SignalScope() {
    stopSignals = 0;
    for (const int number : {SIGUSR1, SIGXFSZ}) setHandler(number, SIG_IGN);
}

SignalScope::~SignalScope() {
    for (const int number : {SIGTERM, SIGINT}) setHandler(number, SIG_DFL);
}

void catchStopSignals() {
    for (const int number : {SIGTERM, SIGINT}) setHandler(number, countStopSignal);
}

int stopSignalCount() { return stopSignals.load(std::memory_order_relaxed); }

const char* stopSignalName() { return latestStopSignal == SIGINT ? "INT" : "TERM"; }

}  // namespace wavemd::cli
