#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/frame.hpp"

namespace wavemd::io {

/// Reads a structure file line by line. Lines may end with LF, CRLF or CR.
class LineReader {
public:
    LineReader(std::string_view text, std::string name);

    /// Whether only blank lines are left.
    bool atEnd() const { return rest_.empty(); }
    /// The next line, without its end and trailing blanks. `what` names what it should hold, for the message.
    std::string_view next(const char* what);
    /// The number that fills a field, apart from blanks. By default it is safe to convert to an integer.
    double number(std::string_view field, const char* what, double largest = 1e15) const;
    std::size_t lineNumber() const { return lineNumber_; }

    /// Throws an Error with the file's name and the number of the last line read.
    [[noreturn]] void fail(const std::string& cause) const;

private:
    std::string_view rest_;
    std::string name_;
    std::size_t lineNumber_ = 0;
};

/// `width` characters from `start`, or as many of them as the line has.
std::string_view columns(std::string_view line, std::size_t start, std::size_t width);

/// Takes the time and step from a title such as "Water t= 10.0 step= 5000".
void readTimeAndStep(std::string_view title, Frame& frame);

}  // namespace wavemd::io
