#include "gpu/convoy/move_words.hpp"

#include "gpu/kernel.hpp"

namespace wavemd::gpu {
namespace {

struct MoveWordsBody {
    using Arguments = MoveWords;
    static constexpr int blockSize = 256;

    static WAVEMD_DEVICE void run(int word, const MoveWords& a) {
        a.to[word] = a.from.empty() ? a.value : a.from[word];
    }
};

const Registration<MoveWordsBody> moveWords("primitive.words");

}  // namespace
}  // namespace wavemd::gpu
