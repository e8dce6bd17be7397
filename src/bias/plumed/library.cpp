#include "bias/plumed/library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <gnu/lib-names.h>
#include <pthread.h>

#include <climits>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "base/error.hpp"

namespace wavemd::plumed {
namespace {

struct FailureHandler {
    void* context;
    void (*handle)(void* context, int code, const char* message, const void* details);
};

/// The start of the library's `plumed_symbol_table`, which PLUMED 2.5 and later keep as it is.
struct Functions {
    int version;
    void* (*create)();
    void (*throwingCommand)(void* instance, const char* key, const void* value);
    void (*finalise)(void* instance);
    void (*command)(void* instance, const char* key, const void* value, FailureHandler handler);
};

const Functions& load() {
    const char* path = std::getenv("PLUMED_KERNEL");
    if (path == nullptr || *path == 0)
        throw Error("-plumed needs PLUMED_KERNEL, the path of PLUMED's libplumedKernel.so.");
    void* library = loadApart(path);
    if (library == nullptr) throw Error(fmt::format("Cannot load PLUMED_KERNEL: {}", dlerror()));
    const auto* functions = static_cast<const Functions*>(dlsym(library, "plumed_symbol_table"));
    if (functions == nullptr || functions->version < 2)
        throw Error(fmt::format("PLUMED_KERNEL, {}, is not the kernel of PLUMED 2.5 or later.", path));
    return *functions;
}

const Functions& functions() {
    static const Functions& loaded = load();
    return loaded;
}

/// Makes a directory the working one for a while.
class Visit {
public:
    explicit Visit(const std::string& directory) {
        if (directory.empty()) return;
        home_ = std::filesystem::current_path();
        std::filesystem::current_path(directory);
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() {
        std::error_code ignored;
        if (!home_.empty()) std::filesystem::current_path(home_, ignored);
    }

private:
    std::filesystem::path home_;
};

}  // namespace

// The namespace gets a second C library, which hands out the same keys to each thread's data as the first does. Its
// users would overwrite the data of the GPU's driver, so the lower half of its keys is taken first.
void* loadApart(const char* path) {
    void* threads = dlmopen(LM_ID_NEWLM, LIBPTHREAD_SO, RTLD_NOW);
    Lmid_t space = 0;
    if (threads == nullptr || dlinfo(threads, RTLD_DI_LMID, &space) != 0) return nullptr;
    const auto createKey = reinterpret_cast<decltype(&pthread_key_create)>(dlsym(threads, "pthread_key_create"));
    for (pthread_key_t key = 0; key + 1 < PTHREAD_KEYS_MAX / 2 && createKey(&key, nullptr) == 0;) {
    }
    return dlmopen(space, path, RTLD_NOW);
}

Instance::Instance(std::string directory) : directory_(std::move(directory)), handle_(functions().create()) {}

Instance::~Instance() {
    std::optional<Visit> visit;
    std::error_code ignored;
    if (std::filesystem::is_directory(directory_, ignored)) visit.emplace(directory_);
    functions().finalise(handle_);
}

void Instance::command(const char* key, const void* value) const {
    using Failure = std::optional<std::string>;
    Failure failure;
    const auto note = [](void* context, int /*code*/, const char* message, const void* /*details*/) {
        *static_cast<Failure*>(context) = message;
    };
    functions().command(handle_, key, value, {&failure, note});
    if (failure) throw Error("PLUMED has failed: " + *failure);
}

void Instance::commandInDirectory(const char* key) const {
    const Visit visit(directory_);
    command(key);
}

}  // namespace wavemd::plumed
