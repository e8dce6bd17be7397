#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <gtest/gtest.h>
#include <pthread.h>

#include "bias/plumed/library.hpp"

namespace wavemd::plumed {
namespace {

TEST(ALibraryApart, LeavesTheDataOfAThreadAlone) {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "AddressSanitizer knows only one C library.";
#endif
    int ours = 0;
    int theirs = 0;
    pthread_key_t ownKey = 0;
    ASSERT_EQ(pthread_key_create(&ownKey, nullptr), 0);
    pthread_setspecific(ownKey, &ours);

    void* library = loadApart(LIBPTHREAD_SO);
    ASSERT_NE(library, nullptr);
    const auto createKey = reinterpret_cast<decltype(&pthread_key_create)>(dlsym(library, "pthread_key_create"));
    const auto setData = reinterpret_cast<decltype(&pthread_setspecific)>(dlsym(library, "pthread_setspecific"));
    ASSERT_NE(createKey, &pthread_key_create);
    for (pthread_key_t count = 0, key = 0; count <= ownKey; ++count) {
        ASSERT_EQ(createKey(&key, nullptr), 0);
        setData(key, &theirs);
    }
    EXPECT_EQ(pthread_getspecific(ownKey), &ours);
}

}  // namespace
}  // namespace wavemd::plumed
