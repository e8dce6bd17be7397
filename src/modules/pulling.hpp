#pragma once

#include <array>
#include <memory>

#include "io/tpr.hpp"
#include "modules/module_list.hpp"

namespace wavemd::modules {

inline constexpr std::array pullingFiles{
    FileKind{.stem = "pullx", .flag = "px", .help = "Pull coordinates (pullx.xvg)."},
    FileKind{.stem = "pullf", .flag = "pf", .help = "Pull forces (pullf.xvg)."},
    FileKind{.stem = "pullwork", .flag = "pf", .suffix = "_work", .companionKey = "work file"},
};

/// Null if the input does not pull. `input` must outlive the module, and `saved` may be null.
std::unique_ptr<Module> makePulling(const io::RunInput& input, const Saved* saved, const ModuleList& earlier);

}  // namespace wavemd::modules
