#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>
#include "base/vector.hpp"

namespace wavemd::cli {

/// The flags of one command, in the style of gmx: one dash or two, `-noX` to negate, and values as further words.
/// Each flag is bound to a variable, which holds its default and must outlive parse().
class Flags {
public:
    using Words = std::span<const std::string>;

    /// `description` opens the help text. -h, -version, -quiet and -nocopyright are always there.
    Flags(std::string command, std::string description);

    /// Starts a new heading in the help text.
    void section(std::string title);

    void add(std::string name, bool& value, std::string help);
    void add(std::string name, int& value, std::string help);
    void add(std::string name, std::int64_t& value, std::string help);
    void add(std::string name, double& value, std::string help);
    void add(std::string name, std::function<void(int)> take, std::string help);
    /// Takes three numbers, or one for all.
    void add(std::string name, Int3& value, std::string help);
    /// `placeholder`, such as FILE, stands for the value in the help text.
    void add(std::string name, std::string placeholder, std::string& value, std::string help);
    /// Takes one or more words.
    void add(std::string name, std::string placeholder, std::vector<std::string>& values, std::string help);
    /// The value may be left out, which gives an empty string.
    void add(std::string name, std::string placeholder, std::optional<std::string>& value, std::string help);
    void addChoice(std::string name, std::vector<std::string> choices, std::string& value, std::string help);

    /// Flags that are accepted with any values and have no effect. ignored() lists those that were given.
    void ignore(const std::vector<std::string>& names);
    /// Flags that are known and end in an Error. Their negations are accepted.
    void refuse(const std::vector<std::string>& names, const std::string& reason);

    /// Sets the variables, or throws one Error that lists every mistake. Returns false if it has printed the help or
    /// the version, after which the command has nothing left to do.
    [[nodiscard]] bool parse(Words words);

    bool given(const std::string& name) const;
    std::vector<std::string> ignored() const;
    bool quiet() const;
    std::string help() const;

private:
    enum class Kind : std::uint8_t { toggle, single, optional, list, ignored, refused };

    struct Flag {
        std::string name;
        Kind kind = Kind::single;
        std::string placeholder;
        std::string help;  // of a refused flag: the reason
        std::function<void(Words)> assign;
        std::string section;
        bool given = false;
        bool negated = false;
    };

    void declare(Flag flag);
    const Flag* find(const std::string& name) const;
    bool switchedOn(const std::string& name) const;
    void apply(const std::string& word, Words values);
    std::string unknownFlagMessage(const std::string& name) const;

    std::string command_;
    std::string description_;
    std::string section_ = "Options";
    std::vector<Flag> flags_;
};

/// The candidate that `word` is most likely a slip for, or an empty string if none is near.
std::string nearestWord(const std::string& word, std::span<const std::string> candidates);

}  // namespace wavemd::cli
