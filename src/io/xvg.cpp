#include "io/xvg.hpp"

#include <fmt/core.h>

namespace wavemd::io {

std::string graphHeader(std::string_view title, std::string_view axis, const std::vector<std::string>& legends,
                        Plotter plotter, const std::optional<std::string>& subtitle) {
    const bool xmgr = plotter == Plotter::xmgr;
    std::string text =
        fmt::format("@    title \"{}\"\n@    xaxis  label \"Time (ps)\"\n@    yaxis  label \"{}\"\n@TYPE {}\n", title,
                    axis, xmgr ? "nxy" : "xy");
    if (subtitle) text += fmt::format("@ subtitle \"{}\"\n", *subtitle);
    if (legends.empty()) return text;
    text +=
        "@ view 0.15, 0.15, 0.75, 0.85\n@ legend on\n@ legend box on\n@ legend loctype view\n@ legend 0.78, 0.8\n"
        "@ legend length 2\n";
    for (std::size_t set = 0; set < legends.size(); ++set) {
        text += xmgr ? fmt::format("@ legend string {}", set) : fmt::format("@ s{} legend", set);
        text += fmt::format(" \"{}\"\n", legends[set]);
    }
    return text;
}

}  // namespace wavemd::io
