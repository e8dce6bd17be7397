#pragma once

#include <string>
#include <string_view>

#include "base/log_sink.hpp"

// Ways to put a file in place that lose nothing.
namespace wavemd::io {

bool fileExists(const std::string& path);
/// Empty if the file cannot be read.
std::string readText(const std::string& path);
/// A text that all names of one file share, whether or not the file exists yet.
std::string identityOf(const std::string& path);
bool samePath(const std::string& a, const std::string& b);

/// Renames a regular file to `#name.N#`, as far as GMX_MAXBACKUP allows, and tells of it.
void backUp(const std::string& path, const LogSink& tell);
/// Whether GMX_MAXBACKUP allows backups at all.
bool backupsAllowed();
/// Throws the Error that backUp() would, or one for a place that cannot take the file.
void checkCanCreate(const std::string& path, bool backups);

/// At every moment, `path` holds all of its old bytes or all of the new ones.
void replaceFile(const std::string& path, std::string_view bytes, const std::string& keepOldAs = "");
/// Puts a finished report or structure in place. A pipe or a device, such as /dev/stdout, is written to instead.
void storeResult(const std::string& path, std::string_view text, bool backups, const LogSink& tell);

}  // namespace wavemd::io
