# Most of a first build goes to reading the same headers again. Lint keeps the names of a folder unique, so its sources
# can form one unit. CMake leaves out those that have flags of their own, such as kernels.
option(WAVEMD_UNITY "Compile each folder as one unit: a faster first build, and slower later ones" OFF)
if(WAVEMD_UNITY)
  foreach(source IN LISTS gpu_sources sources)
    get_filename_component(folder ${source} DIRECTORY)
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${group})
  endforeach()
  foreach(target wavemd_gpu wavemd_core)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    # Joined files shadow each other's names, so warnings are left to the usual build.
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-w>")
  endforeach()
endif()
