# HIP on Debian 12: clang 19 unless CMAKE_HIP_COMPILER names another, Debian's HIP 5.2.3 headers, and the device
# libraries in $HIP_DEVICE_LIB_PATH or in .deps. A build against a full ROCm installation leaves this folder out.
find_path(WAVEMD_HIP_BITCODE ocml.bc NO_DEFAULT_PATH
          PATHS ENV HIP_DEVICE_LIB_PATH "${CMAKE_CURRENT_LIST_DIR}/../../.deps/rocm/lib/amdgcn/bitcode")
if(NOT WAVEMD_HIP_BITCODE)
  message(FATAL_ERROR "AMD's device libraries are missing. scripts/install-packages hip installs them, "
                      "or set HIP_DEVICE_LIB_PATH to the folder that holds ocml.bc.")
endif()
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES WAVEMD_HIP_BITCODE)

if(NOT CMAKE_HIP_COMPILER)
  set(CMAKE_HIP_COMPILER clang++-19)
endif()
set(CMAKE_HIP_COMPILER_ROCM_ROOT "${CMAKE_CURRENT_LIST_DIR}")
set(CMAKE_HIP_FLAGS_INIT
    "--rocm-path=/usr --rocm-device-lib-path=${WAVEMD_HIP_BITCODE} -include ${CMAKE_CURRENT_LIST_DIR}/compat.h")
