#include "gpu/convoy/move_words.hpp"

#include "gpu/kernel.hpp"

namespace wavemd::gpu {
namespace {

struct MoveWordsBody {
    using Arguments = MoveWords;
    static constexpr int blockSize = 256;

    static WAVEMD_DEVICE void run(int word, const MoveWords& a) {
        std::uint32_t value = a.value;
        if (!a.from.empty()) value = a.from[word];
        a.to[word] = value;
    }
};

const Registration<MoveWordsBody> moveWords("primitive.words");

}  // namespace
}  // namespace wavemd::gpu
