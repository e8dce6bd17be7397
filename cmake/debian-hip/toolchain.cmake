# HIP on Debian 12: clang 19, Debian's HIP 5.2.3 headers, and the device libraries in $HIP_DEVICE_LIB_PATH.
# A build against a full ROCm installation leaves this folder out.
set(CMAKE_HIP_COMPILER clang++-19)
set(CMAKE_HIP_COMPILER_ROCM_ROOT "${CMAKE_CURRENT_LIST_DIR}")
set(CMAKE_HIP_FLAGS_INIT
    "--rocm-path=/usr --rocm-device-lib-path=$ENV{HIP_DEVICE_LIB_PATH} -include ${CMAKE_CURRENT_LIST_DIR}/compat.h")
