# Tells the program how it was built. Run as a script, it writes the commit, which may change between builds.
if(CMAKE_SCRIPT_MODE_FILE)
  set(commit "$Format:%h$")  # git archive fills this in
  if(commit MATCHES "Format")
    set(commit "")
    if(EXISTS ${SOURCE}/.git)
      execute_process(COMMAND git -C ${SOURCE} --no-optional-locks describe --always --dirty --abbrev=10 --exclude=*
                      OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    endif()
  endif()
  if(commit STREQUAL "")
    set(commit unknown)
  endif()
  file(CONFIGURE OUTPUT ${OUTPUT}
       CONTENT "namespace wavemd {\nconst char* buildCommit() { return \"${commit}\"; }\n}\n")
  return()
endif()

add_custom_target(wavemd_commit BYPRODUCTS commit.cpp
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${PROJECT_BINARY_DIR}/commit.cpp
          -P ${CMAKE_CURRENT_LIST_FILE})
target_sources(wavemd_core PRIVATE ${PROJECT_BINARY_DIR}/commit.cpp)
add_dependencies(wavemd_core wavemd_commit)

set(gpu_description "")
if(NOT WAVEMD_GPU STREQUAL NONE)
  set(architectures ${CMAKE_${WAVEMD_GPU}_ARCHITECTURES})
  list(TRANSFORM architectures PREPEND sm_ REGEX "^[0-9]")
  list(JOIN architectures " " architectures)
  string(JOIN " " gpu_description "${WAVEMD_GPU} for ${architectures}, by" ${CMAKE_${WAVEMD_GPU}_COMPILER_ID}
         ${CMAKE_${WAVEMD_GPU}_COMPILER_VERSION})
endif()
list(JOIN library_versions ", " library_text)
set_property(SOURCE src/base/build_info.cpp APPEND PROPERTY COMPILE_DEFINITIONS
  WAVEMD_VERSION="${PROJECT_VERSION}" WAVEMD_GPU_DESCRIPTION="${gpu_description}" WAVEMD_LIBRARIES="${library_text}"
  WAVEMD_HOST_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}, ${CMAKE_BUILD_TYPE}")
