#include <cstdlib>

#include "base/error.hpp"
#include "fuzz/any_file.hpp"

// libFuzzer's entry, which scripts/fuzz builds. $WAVEMD_FUZZ_FORMAT is the extension of the format to read.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const unsigned char* data, std::size_t size) {
    const char* format = std::getenv("WAVEMD_FUZZ_FORMAT");  // NOLINT(concurrency-mt-unsafe): there is one thread
    try {
        wavemd::io::readAnyFile({data, size}, std::string("input.") + (format != nullptr ? format : "tpr"));
    } catch (const wavemd::Error&) {
        return 0;  // the right answer to bad input; any other exception is a finding
    }
    return 0;
}
