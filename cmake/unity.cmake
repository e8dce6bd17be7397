# Much of a first build goes to reading the same headers again. Lint keeps the names of a folder unique, so its sources
# can form one unit. Those with flags of their own, such as kernels, stay apart.
option(WAVEMD_UNITY "Compile each folder as one unit: a faster first build, and slower later ones" OFF)
if(NOT WAVEMD_UNITY)
  return()
endif()

set(folder_units)
foreach(source IN LISTS sources)
  get_property(has_own_flags SOURCE ${source} PROPERTY COMPILE_DEFINITIONS SET)
  if(NOT has_own_flags)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/src ${source})
    get_filename_component(folder ${name} DIRECTORY)
    list(APPEND folder_units ${folder})
    string(APPEND includes_of_${folder} "#include \"${name}\"\n")
    set_property(SOURCE ${source} PROPERTY HEADER_FILE_ONLY ON)
  endif()
endforeach()

list(REMOVE_DUPLICATES folder_units)
foreach(folder IN LISTS folder_units)
  string(MAKE_C_IDENTIFIER ${folder} stem)  # a unit called io/tpr.cpp would hide the source of that name
  set(unit ${PROJECT_BINARY_DIR}/units/${stem}.cpp)
  file(CONFIGURE OUTPUT ${unit} CONTENT "${includes_of_${folder}}")
  target_sources(wavemd_core PRIVATE ${unit})
  set_property(SOURCE ${unit} PROPERTY COMPILE_OPTIONS -w)  # joined files shadow each other's names
  if(folder MATCHES "^(bench|cli|ensemble|io/.*|modules|verify)$")
    set_property(SOURCE ${unit} APPEND PROPERTY COMPILE_OPTIONS -O1)  # no step spends its time here
  endif()
endforeach()
