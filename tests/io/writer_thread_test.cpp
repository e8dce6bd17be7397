#include <gmock/gmock.h>

#include "base/error.hpp"
#include "io/writer_thread.hpp"

namespace wavemd::io {
namespace {

TEST(Writer, KeepsTheOrderAndDropsTheTasksAfterAFailure) {
    std::vector<int> done;
    WriterThread writer;
    const auto postAll = [&] {
        for (int task = 0; task < 200; ++task) {
            writer.post([&done, task] {
                if (task == 3) throw Error("the disk is full");
                done.push_back(task);
            });
        }
        writer.drain();
    };
    EXPECT_THAT(postAll, testing::ThrowsMessage<Error>("the disk is full"));
    EXPECT_THROW(writer.drain(), Error);
    EXPECT_THAT(done, testing::ElementsAre(0, 1, 2));
}

}  // namespace

}  // namespace wavemd::io
