# Installation and packages. The program holds its built-in systems, so it runs from wherever it is put.
include(GNUInstallDirs)
install(TARGETS wavemd RUNTIME_DEPENDENCY_SET wavemd_needs)
set_target_properties(wavemd PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

option(WAVEMD_BUNDLE_LIBRARIES "Install copies of the shared libraries that another host may lack" OFF)
if(WAVEMD_BUNDLE_LIBRARIES)
  file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/wavemd)
  set_target_properties(wavemd PROPERTIES INSTALL_RPATH $ORIGIN/${to_libraries})
  # The C and C++ runtimes, MPI and the GPU's runtime have to be the host's own.
  install(RUNTIME_DEPENDENCY_SET wavemd_needs DESTINATION ${CMAKE_INSTALL_LIBDIR}/wavemd
          PRE_INCLUDE_REGEXES "^lib(fmt|fftw3|muparser|md\\.|boost_context|hwy|gomp|omp)" PRE_EXCLUDE_REGEXES ".")
endif()

install(CODE "execute_process(COMMAND \"${CMAKE_COMMAND}\" \"-DPROGRAM=$<TARGET_FILE:wavemd>\"
  -DVERSION=${PROJECT_VERSION} \"-DTEMPLATE=${PROJECT_SOURCE_DIR}/share/man/wavemd.1.in\"
  \"-DOUTPUT=${PROJECT_BINARY_DIR}/wavemd.1\" -P \"${PROJECT_SOURCE_DIR}/cmake/manual.cmake\"
  COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${PROJECT_BINARY_DIR}/wavemd.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES share/bash-completion/wavemd DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY share/ DESTINATION ${CMAKE_INSTALL_DATADIR}/wavemd USE_SOURCE_PERMISSIONS
        REGEX "share/(man|bash-completion)$" EXCLUDE)
install(DIRECTORY data DESTINATION ${CMAKE_INSTALL_DATADIR}/wavemd)
install(DIRECTORY docs TYPE DOC)
install(FILES LICENSE README.md TYPE DOC OPTIONAL)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The wavemd contributors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Molecular dynamics on GPUs, in place of gmx mdrun")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "wavemd reads GROMACS's run input files, and writes what GROMACS's tools read.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS gromacs)
include(CPack)
