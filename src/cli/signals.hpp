#pragma once

namespace wavemd::cli {

/// Keeps USR1 from ending the process, and turns a file-size limit into a failed write. It also bounds the effect of
/// catchStopSignals(). There is one at a time.
class SignalScope {
public:
    SignalScope();
    SignalScope(const SignalScope&) = delete;
    SignalScope& operator=(const SignalScope&) = delete;
    ~SignalScope();
};

/// From now on, TERM and INT are counted, and the third aborts the process.
void catchStopSignals();

/// 0, 1 or 2.
int stopSignalCount();
/// "TERM" or "INT": the latest.
const char* stopSignalName();

}  // namespace wavemd::cli
