#include "run/run_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/error.hpp"
#include "io/file_name.hpp"
#include "io/safe_files.hpp"
#include "modules/module_list.hpp"

namespace wavemd::run {
namespace {

/// Any other ending, such as that of step6.0_eq, is part of a name that lacks its extension.
bool isFormatExtension(const std::string& extension) {
    constexpr std::array known{".tpr", ".trr", ".xtc", ".tng", ".h5md", ".cpt", ".gro", ".g96", ".pdb", ".brk",
                               ".ent", ".esp", ".edr", ".log", ".xvg",  ".top", ".mdp", ".ndx", ".dcd", ".gz"};
    return std::ranges::find(known, extension) != known.end();
}

struct FileKind {
    std::string flag;
    std::string defaultStem;
    std::vector<std::string> extensions;  // the first is the default
};

class Namer {
public:
    Namer(const FileChoices& flags, const RunFiles& files, int part)
        : defaultName_(flags.defaultName), files_(files), part_(part > 0 ? fmt::format(".part{:04}", part) : "") {}

    /// Without an extension, an input takes the first under which it exists.
    std::string input(const FileKind& kind, const std::optional<std::string>& typed) const {
        const std::string name = stemOrName(kind, typed);
        if (hasExtension(kind, typed)) return name;
        for (const std::string& extension : kind.extensions) {
            if (io::fileExists(files_.pathOf(name + extension))) return name + extension;
        }
        return name + kind.extensions[0];
    }

    std::string output(const FileKind& kind, const std::optional<std::string>& typed) const {
        return withSuffix(stemOrName(kind, typed) + (hasExtension(kind, typed) ? "" : kind.extensions[0]), part_);
    }

    /// Under -deffnm, the modules' files would all be NAME.xvg, so they keep their own stems as well.
    std::string plot(const FileKind& kind, const std::optional<std::string>& typed) const {
        const bool shared = !defaultName_.empty() && typed.value_or("").empty();
        return withSuffix(output(kind, typed), shared ? fmt::format("_{}", kind.defaultStem) : "");
    }

private:
    std::string stemOrName(const FileKind& kind, const std::optional<std::string>& typed) const {
        if (typed && !typed->empty()) return *typed;
        return defaultName_.empty() ? kind.defaultStem : defaultName_;
    }

    static bool hasExtension(const FileKind& kind, const std::optional<std::string>& typed) {
        const std::string extension = io::extensionOf(typed.value_or(""));
        if (std::ranges::find(kind.extensions, extension) != kind.extensions.end()) return true;
        if (!isFormatExtension(extension)) return false;
        throw Error(fmt::format("{} {}: wavemd does not support {} files here, only {}.", kind.flag, typed.value_or(""),
                                extension, fmt::join(kind.extensions, ", ")));
    }

    std::string defaultName_;
    const RunFiles& files_;
    std::string part_;
};

void checkDistinct(const RunFiles& files) {
    std::map<std::string, std::string_view> flags;  // by the file's identity
    if (!files.outputs[Output::dhdl].empty()) flags[io::identityOf(files.pathOf(Output::dhdl))] = "dhdl";
    for (const modules::FileKind& kind : modules::allFileKinds()) {
        const Output output = moduleOutput(kind.stem);
        const auto [first, isNew] = flags.try_emplace(io::identityOf(files.pathOf(output)), kind.flag);
        if (isNew) continue;
        throw Error(fmt::format("-{} and -{} both name {}. Give each its own file.", first->second, kind.flag,
                                files.outputs[output]));
    }
    if (files.rerun.empty()) return;
    for (const Output output : {Output::trajectory, Output::compressed}) {
        if (!io::samePath(files.pathOf(files.rerun), files.pathOf(output))) continue;
        throw Error(
            fmt::format("The -rerun input {} has the name of an output of this run. Choose another -deffnm, or "
                        "name the output with {}.",
                        files.rerun, output == Output::trajectory ? "-o" : "-x"));
    }
}

}  // namespace

std::vector<Output> allOutputs() {
    std::vector<Output> outputs(static_cast<std::size_t>(Output::firstOfModules) + modules::allFileKinds().size());
    for (std::size_t k = 0; k < outputs.size(); ++k) outputs[k] = static_cast<Output>(k);
    return outputs;
}

Output moduleOutput(std::string_view stem) {
    const std::span<const modules::FileKind> kinds = modules::allFileKinds();
    const auto place = std::ranges::find(kinds, stem, &modules::FileKind::stem) - kinds.begin();
    return allOutputs().at(static_cast<std::size_t>(Output::firstOfModules) + place);
}

std::string RunFiles::pathOf(const std::string& name) const { return std::filesystem::path(directory) / name; }

RunFiles nameRunFiles(const FileChoices& flags, const std::string& directory, int part, bool dhdl) {
    RunFiles files{.directory = directory};
    const Namer numbered(flags, files, part);
    const Namer plain(flags, files, 0);
    files.input = plain.input({"-s", "topol", {".tpr"}}, flags.input);
    if (flags.checkpointIn) files.checkpointIn = plain.input({"-cpi", "state", {".cpt"}}, flags.checkpointIn);
    if (flags.rerun) files.rerun = plain.input({"-rerun", "rerun", {".xtc", ".trr", ".gro", ".pdb"}}, flags.rerun);
    const auto nameInput = [&](const FileKind& kind, const std::optional<std::string>& typed) {
        const std::string path = files.ofModules[std::string(kind.flag).substr(1)] =
            files.pathOf(plain.input(kind, typed));
        if (typed && !io::fileExists(path))
            throw Error(fmt::format("The file {} of {} does not exist.", path, kind.flag));
    };
    nameInput({"-awh", "awhinit", {".xvg"}}, flags.awh);
    if (flags.plumed) nameInput({"-plumed", "plumed", {".dat"}}, flags.plumed);
    files.checkpointOut = plain.output({"-cpo", "state", {".cpt"}}, flags.checkpointOut);
    files.structure = numbered.output({"-c", "confout", {".gro", ".pdb"}}, flags.structure);
    files.outputs[Output::log] = numbered.output({"-g", "md", {".log"}}, flags.log);
    files.outputs[Output::trajectory] = numbered.output({"-o", "traj", {".trr"}}, flags.trajectory);
    files.outputs[Output::compressed] = numbered.output({"-x", "traj_comp", {".xtc"}}, flags.compressed);
    files.outputs[Output::energies] = numbered.output({"-e", "ener", {".edr"}}, flags.energies);
    if (dhdl) files.outputs[Output::dhdl] = numbered.output({"-dhdl", "dhdl", {".xvg"}}, flags.dhdl);
    for (const modules::FileKind& kind : modules::allFileKinds()) {
        const auto given = flags.ofModules.find(std::string(kind.flag));
        const std::string typed = given != flags.ofModules.end() ? given->second.value_or("") : "";
        const std::string name =
            numbered.plot({fmt::format("-{}", kind.flag), std::string(kind.stem), {".xvg"}}, typed);
        files.outputs[moduleOutput(kind.stem)] = typed.empty() ? name : withSuffix(name, std::string(kind.suffix));
    }
    checkDistinct(files);
    return files;
}

void requireSeparateOutputs(std::span<const RunFiles> runs) {
    std::map<std::string, const RunFiles*> writers;  // by the file's identity
    for (const RunFiles& run : runs) {
        std::vector paths{run.pathOf(run.checkpointOut), run.pathOf(run.structure)};
        for (const Output output : allOutputs()) {
            if (!run.outputs[output].empty()) paths.push_back(run.pathOf(output));
        }
        for (const std::string& path : paths) {
            const RunFiles* first = writers.try_emplace(io::identityOf(path), &run).first->second;
            if (first == &run) continue;
            throw Error(fmt::format("The simulations in {} and {} would both write {}.", run.directory,
                                    first->directory, path));
        }
    }
}

std::string withSuffix(const std::string& name, const std::string& suffix) {
    return std::string(name).insert(name.rfind('.'), suffix);
}

}  // namespace wavemd::run
