#include "comm/agreement.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/failure.hpp"

namespace wavemd::comm {

void together(const Ranks& ranks, const std::function<void()>& work) {
    std::string failure;
    try {
        work();
    } catch (const std::exception&) {
        failure = describeCurrentFailure();
    }
    std::vector<std::string> failures = ranks.gather(failure);
    std::erase(failures, "");
    failures.erase(std::unique(failures.begin(), failures.end()), failures.end());
    if (!failures.empty()) throw AgreedFailure(fmt::format("{}", fmt::join(failures, "\n")));
}

}  // namespace wavemd::comm
