#include "io/safe_files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/error.hpp"
#include "io/output_file.hpp"

namespace wavemd::io {
namespace {

namespace fs = std::filesystem;

long backupLimit() {
    constexpr long defaultLimit = 99;
    const char* variable = std::getenv("GMX_MAXBACKUP");
    return variable != nullptr ? std::strtol(variable, nullptr, 10) : defaultLimit;
}

/// A pipe or a device, or one of the process's own descriptors, whatever that leads to.
bool isStream(const std::string& path) {
    std::error_code unused;
    return fs::is_other(path, unused) || path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/");
}

/// Empty if there is nothing to keep.
std::string freeBackupPath(const std::string& path) {
    const long limit = backupLimit();
    std::error_code unused;
    if (limit <= 0 || !fs::is_regular_file(path, unused)) return {};
    for (long number = 1; number <= limit; ++number) {
        fs::path backup = path;
        backup.replace_filename(fmt::format("#{}.{}#", backup.filename().string(), number));
        if (!fileExists(backup)) return backup;
    }
    throw Error(
        fmt::format("{} has {} backups already. Remove some, raise GMX_MAXBACKUP, or overwrite it with "
                    "-nobackup.",
                    path, limit));
}

void renameFile(const std::string& from, const std::string& to) {
    std::error_code failure;
    fs::rename(from, to, failure);
    if (failure) throw Error(fmt::format("Cannot rename {} to {}: {}.", from, to, failure.message()));
}

/// Gives the file a second name. It is copied where the file system has no hard links.
void duplicateFile(const std::string& from, const std::string& to) {
    std::error_code failure;
    fs::remove(to, failure);
    fs::create_hard_link(from, to, failure);
    if (failure) fs::copy_file(from, to, failure);
    if (failure) throw Error(fmt::format("Cannot copy {} to {}: {}.", from, to, failure.message()));
}

/// Makes the new names in a folder last. Some file systems cannot, and then the old names last.
void syncFolderOf(const std::string& path) {
    const int folder = ::open(fs::absolute(path).parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return;
    ::fsync(folder);
    ::close(folder);
}

}  // namespace

bool fileExists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

std::string readText(const std::string& path) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return text.str();
}

std::string identityOf(const std::string& path) {
    std::error_code failure;
    fs::path resolved = fs::weakly_canonical(fs::absolute(path), failure);
    if (failure) resolved = fs::absolute(path);
    struct stat status{};
    if (::stat(resolved.c_str(), &status) != 0) return resolved;
    return fmt::format("{}:{}", status.st_dev, status.st_ino);
}

bool samePath(const std::string& a, const std::string& b) { return identityOf(a) == identityOf(b); }

void backUp(const std::string& path, const LogSink& tell) {
    const std::string backup = freeBackupPath(path);
    if (backup.empty()) return;
    renameFile(path, backup);
    tell(fmt::format("Backed up {} to {}\n", path, backup));
}

bool backupsAllowed() { return backupLimit() > 0; }

void checkCanCreate(const std::string& path, bool backups) {
    if (isStream(path)) return;
    if (backups) freeBackupPath(path);
    const std::string folder = fs::absolute(path).parent_path();
    std::error_code unused;
    const bool isFolder = fs::is_directory(path, unused);
    if (!isFolder && ::access(folder.c_str(), W_OK | X_OK) == 0) return;
    throw Error(fmt::format("Cannot create {}: {}.", path, std::generic_category().message(isFolder ? EISDIR : errno)));
}

void replaceFile(const std::string& path, std::string_view bytes, const std::string& keepOldAs) {
    const std::string temporary = path + ".new";
    writeFile(temporary, bytes);
    if (!keepOldAs.empty() && fileExists(path)) duplicateFile(path, keepOldAs);
    renameFile(temporary, path);
    syncFolderOf(path);
}

void storeResult(const std::string& path, std::string_view text, bool backups, const LogSink& tell) {
    if (isStream(path)) {
        if (std::ofstream(path, std::ios::app) << text << std::flush) return;
        throw Error(fmt::format("Cannot write {}: {}.", path, std::generic_category().message(errno)));
    }
    if (backups) backUp(path, tell);
    replaceFile(path, text);
}

}  // namespace wavemd::io
