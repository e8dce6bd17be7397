cmake_minimum_required(VERSION 3.25)
project(wavemd VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(WAVEMD_WARNINGS_ARE_ERRORS "For developers and CI; it defaults to the variable of the environment"
       $ENV{WAVEMD_WARNINGS_ARE_ERRORS})
set(stop_at_warnings "")
if(WAVEMD_WARNINGS_ARE_ERRORS)
  set(stop_at_warnings -Werror)
endif()

function(wavemd_require_version what found oldest reason)
  if(found VERSION_LESS oldest)
    message(FATAL_ERROR "${what} ${found} is too old: ${reason}. wavemd needs ${oldest} or later.")
  endif()
endfunction()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  wavemd_require_version(GCC ${CMAKE_CXX_COMPILER_VERSION} 11 "it lacks parts of C++20")
endif()

include(cmake/gpu.cmake)
include(CTest)
include(cmake/dependencies.cmake)

add_library(wavemd_settings INTERFACE)
target_include_directories(wavemd_settings INTERFACE src)
set(host_flags -Wall -Wextra -Wshadow ${stop_at_warnings} -Wno-unknown-pragmas -Wno-missing-field-initializers
               -fno-math-errno)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13 AND CMAKE_BUILD_TYPE MATCHES ^Rel)
  list(APPEND host_flags -Wno-restrict)  # GCC 12's optimiser reports it for any "text" + std::string
endif()
target_compile_options(wavemd_settings INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${host_flags}>")
target_link_libraries(wavemd_settings INTERFACE ${wavemd_libraries})

# Object libraries, since nothing refers to a kernel's object file but the kernel's own registration.
file(GLOB_RECURSE gpu_sources CONFIGURE_DEPENDS src/gpu/*.cpp)
list(FILTER gpu_sources EXCLUDE REGEX "src/gpu/vendor/")
add_library(wavemd_gpu OBJECT ${gpu_sources})
target_link_libraries(wavemd_gpu PUBLIC wavemd_settings)
wavemd_add_kernels(wavemd_gpu)
wavemd_add_gpu_runtime(wavemd_gpu)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "src/cli/main.cpp$|src/gpu/")
file(GLOB built_in_inputs CONFIGURE_DEPENDS data/*.tpr data/pull-*.edr)
add_custom_command(OUTPUT embedded_files.cpp DEPENDS ${built_in_inputs} cmake/embed.cmake
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/data -DOUTPUT=embedded_files.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
add_library(wavemd_core OBJECT ${sources} embedded_files.cpp)
target_link_libraries(wavemd_core PUBLIC wavemd_gpu ${CMAKE_DL_LIBS} INTERFACE $<TARGET_OBJECTS:wavemd_gpu>)
wavemd_add_kernels(wavemd_core)

if(WAVEMD_MPI AND MPI_CXX_FOUND)
  set_property(SOURCE src/comm/ranks.cpp APPEND PROPERTY COMPILE_DEFINITIONS WAVEMD_MPI ${MPI_CXX_COMPILE_DEFINITIONS})
  list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_includes)
  set_property(SOURCE src/comm/ranks.cpp APPEND PROPERTY COMPILE_OPTIONS ${mpi_includes})
  target_link_libraries(wavemd_core INTERFACE $<LINK_ONLY:MPI::MPI_CXX>)
endif()

include(cmake/build_info.cmake)
include(cmake/unity.cmake)

add_executable(wavemd src/cli/main.cpp)
target_link_libraries(wavemd PRIVATE wavemd_core)
target_link_options(wavemd PRIVATE LINKER:--build-id)  # stored verdicts are tied to it
include(cmake/install.cmake)

add_subdirectory(benchmarks)

option(WAVEMD_SIMULATOR "Also build the simulated AMD card; needs HIP" OFF)
if(WAVEMD_SIMULATOR)
  add_subdirectory(simulator)
endif()

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
