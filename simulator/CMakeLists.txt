# A stand-in for libamdhip64 that interprets a program's AMD machine code. The product never links it: scripts/on-amd
# puts it on the path of the dynamic loader. It is built against the same HIP headers as the product.
enable_language(C)  # for LLVM's package
find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)

# A program asks for each call with the release of HIP that brought it. A call without a version answers to any.
set(versions "")
foreach(major RANGE 4 ${hip_major})
  foreach(minor RANGE 19)
    string(APPEND versions "hip_${major}.${minor} {};\n")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT versions.map CONTENT "${versions}")

add_library(simulator_settings INTERFACE)
target_include_directories(simulator_settings INTERFACE .)
target_include_directories(simulator_settings SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_compile_options(simulator_settings INTERFACE
  ${host_flags} -O2 -march=native -fopenmp-simd -ffp-contract=off -fno-trapping-math)
target_link_libraries(simulator_settings INTERFACE LLVM fmt::fmt)

file(GLOB sources CONFIGURE_DEPENDS machine/*.cpp instructions/*.cpp loader/*.cpp schedule/*.cpp)
add_library(simulated_card OBJECT ${sources})
set_target_properties(simulated_card PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_link_libraries(simulated_card PRIVATE simulator_settings)

file(GLOB sources CONFIGURE_DEPENDS runtime/*.cpp)
add_library(simulator SHARED ${sources})
set_target_properties(simulator PROPERTIES OUTPUT_NAME amdhip64 SOVERSION ${hip_major})
target_include_directories(simulator SYSTEM PUBLIC ${WAVEMD_HIP_HEADERS})
target_compile_definitions(simulator PUBLIC __HIP_PLATFORM_AMD__)
target_link_libraries(simulator PRIVATE simulated_card simulator_settings)
target_link_options(simulator PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/versions.map)

# The simulator's own tests: a HIP program for this folder's target, which links the simulator in place of the runtime.
find_package(GTest REQUIRED)
file(GLOB kernels CONFIGURE_DEPENDS tests/*.hip.cpp)
file(GLOB tests CONFIGURE_DEPENDS tests/*_test.cpp)
add_executable(test_simulator EXCLUDE_FROM_ALL ${kernels} ${tests} machine/card.cpp)
set_source_files_properties(${kernels} PROPERTIES LANGUAGE HIP COMPILE_OPTIONS "-O2;-ffp-contract=off;-fwrapv;-Wno-parentheses")
set_source_files_properties(${tests} PROPERTIES COMPILE_OPTIONS "${host_flags};-O0")
set_target_properties(test_simulator PROPERTIES LINKER_LANGUAGE CXX)
target_include_directories(test_simulator PRIVATE .)
target_link_libraries(test_simulator PRIVATE simulator fmt::fmt nlohmann_json::nlohmann_json GTest::gmock GTest::gtest_main)
