# One program for each folder: tests/md/bonded/*.cpp gives test_md_bonded.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
list(TRANSFORM test_sources REPLACE "/[^/]*$" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)

add_library(test_settings INTERFACE)
target_include_directories(test_settings INTERFACE .)
target_compile_definitions(test_settings INTERFACE WAVEMD_DATA_DIR="data")
target_compile_options(test_settings INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
target_link_libraries(test_settings INTERFACE wavemd_settings GTest::gmock GTest::gtest_main)
if(support_sources)
  add_library(support STATIC ${support_sources})
  target_link_libraries(support PUBLIC test_settings)
endif()

foreach(folder IN LISTS folders)
  string(REPLACE "/" "_" program test_${folder})
  file(GLOB program_sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${program} ${program_sources})
  set_target_properties(${program} PROPERTIES UNITY_BUILD ON)  # reading GoogleTest takes most of the time
  wavemd_add_kernels(${program})
  if(folder STREQUAL gpu)
    target_link_libraries(${program} PRIVATE wavemd_gpu test_settings)
  else()
    target_link_libraries(${program} PRIVATE wavemd_core test_settings $<TARGET_NAME_IF_EXISTS:support>)
  endif()
  add_test(NAME ${program} COMMAND ${program} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

# These start the program itself.
set(programs WAVEMD_PROGRAM="$<TARGET_FILE:wavemd>")
if(WAVEMD_MPI AND MPI_CXX_FOUND)
  list(APPEND programs WAVEMD_MPIEXEC="${MPIEXEC_EXECUTABLE}")
endif()
set_property(SOURCE support/sandbox.cpp APPEND PROPERTY COMPILE_DEFINITIONS ${programs})
foreach(program test_run test_ensemble test_bench)
  add_dependencies(${program} wavemd)
  target_compile_definitions(${program} PRIVATE ${programs})
endforeach()

# The same code must compile as a kernel source and fail to compile as host code.
set(check_syntax ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -I${PROJECT_SOURCE_DIR}/src
                 ${CMAKE_CURRENT_SOURCE_DIR}/gpu/must_not_compile/index_device_memory.cpp)
add_test(NAME kernels_can_index_device_memory COMMAND ${check_syntax} -DWAVEMD_KERNEL_SOURCE -include gpu/kernel.hpp)
add_test(NAME host_code_cannot_index_device_memory COMMAND ${check_syntax})
set_tests_properties(host_code_cannot_index_device_memory PROPERTIES
                     PASS_REGULAR_EXPRESSION "error: [^\n]*OnlyKernelsMayTouchDeviceMemory")

# Its ranks wait for each other by yielding, which is slow beside other work.
set_tests_properties(test_run PROPERTIES RUN_SERIAL ON)
