# cmake -DFOLDER=... -DOUTPUT=... -P embed.cmake: writes a source file that holds the folder's inputs and stored energies.
file(GLOB inputs ${FOLDER}/*.tpr ${FOLDER}/pull-*.edr)
set(entries)
foreach(input IN LISTS inputs)
  get_filename_component(name ${input} NAME)
  file(SIZE ${input} size)
  file(READ ${input} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "    {\"${name}\", {\"${bytes}\", ${size}}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"io/embedded_files.hpp\"

namespace wavemd::io {

constexpr EmbeddedFile files[] = {\n${entries}};

std::span<const EmbeddedFile> embeddedFiles() { return files; }

}  // namespace wavemd::io
")
