#pragma once

#include <string>

namespace wavemd::plumed {

/// One instance of the PLUMED that $PLUMED_KERNEL names. Each call throws an Error with PLUMED's message if it fails.
class Instance {
public:
    /// PLUMED's files are relative to `directory`, which is absolute or empty.
    explicit Instance(std::string directory);
    Instance(const Instance&) = delete;
    Instance& operator=(const Instance&) = delete;
    ~Instance();

    void command(const char* key, const void* value = nullptr) const;
    /// For a command that may open a file.
    void commandInDirectory(const char* key) const;

private:
    std::string directory_;
    void* handle_;
};

/// dlopen() into a linker namespace of its own, since PLUMED's C++ library and its MPI need not be those of wavemd.
void* loadApart(const char* path);

}  // namespace wavemd::plumed
