#pragma once

#include <functional>

#include "base/error.hpp"
#include "comm/ranks.hpp"

namespace wavemd::comm {

/// A failure that every rank knows of, so that they can end in order.
class AgreedFailure : public Error {
public:
    using Error::Error;
};

/// Does `work` on every rank, and throws an AgreedFailure on all of them if it fails on one.
void together(const Ranks& ranks, const std::function<void()>& work);

}  // namespace wavemd::comm
