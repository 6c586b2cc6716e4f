# What `cmake --install` puts on a system, and the Debian packages that `cpack` makes of it.
if(SKBUILD)
  return()
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME percep)
set(generated ${PROJECT_BINARY_DIR}/installed)

# Every path between installed files is relative, so the prefix can be chosen late, or moved.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# The C++ headers give some of their own symbols default visibility.
file(CONFIGURE OUTPUT ${generated}/percep.map CONTENT "{ global: percep_*; local: *; };")
target_link_options(percep PRIVATE LINKER:--version-script=${generated}/percep.map)

install(TARGETS percep_command)
install(TARGETS percep EXPORT percep INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/percep.h TYPE INCLUDE)
install(FILES LICENSE RENAME copyright TYPE DOC)
install(DIRECTORY docs/ examples TYPE DOC)
install(FILES cmake/completion.bash RENAME percep
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

if(TARGET percep_mpi)
  # One path serves the build and the installed tree. To change it at install, CMake would pad it
  # with empty entries, which the loader reads as the current folder.
  set_target_properties(percep_command PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                        INSTALL_RPATH "$ORIGIN;$ORIGIN/${bin_to_lib}/percep")
  install(TARGETS percep_mpi DESTINATION ${CMAKE_INSTALL_LIBDIR}/percep COMPONENT mpi)
endif()

install(EXPORT percep NAMESPACE percep:: FILE percep-config.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/percep)
write_basic_package_version_file(${generated}/percep-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${generated}/percep-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/percep)
configure_file(cmake/percep.pc.in ${generated}/percep.pc @ONLY)
install(FILES ${generated}/percep.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

function(run_at_install)
  list(JOIN ARGN "]] [[" words)
  install(CODE "execute_process(COMMAND [[${words}]] COMMAND_ERROR_IS_FATAL ANY)")
endfunction()

# An archive ignores visibility. Joined into one object, its inner names can be made local, so that
# they cannot clash with a program's own. Static data of C++ templates is "unique", which objcopy
# makes local only once it is weak.
run_at_install(${CMAKE_LINKER} -r --force-group-allocation -o ${generated}/percep.o
               --whole-archive $<TARGET_FILE:percep_static>)
run_at_install(${CMAKE_OBJCOPY} --wildcard --weaken-symbol=_ZZ* --weaken-symbol=_ZN10fast_float*
               ${generated}/percep.o)
run_at_install(${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=percep_* ${generated}/percep.o)
run_at_install(${CMAKE_AR} rcsD ${generated}/libpercep.a ${generated}/percep.o)
install(FILES ${generated}/libpercep.a TYPE LIB)

if(NOT CMAKE_CROSSCOMPILING)
  run_at_install(sh ${PROJECT_SOURCE_DIR}/cmake/man_page.sh $<TARGET_FILE:percep_command>
                 ${generated}/percep.1)
  install(FILES ${generated}/percep.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

# The MPI module is a package apart, so that only its users install MPI.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Percep contributors")
set(CPACK_PACKAGE_DESCRIPTION "A command and a C library that train, evaluate and export them.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PERCEP_PACKAGE_NAME percep)
set(CPACK_DEBIAN_PERCEP_PACKAGE_DEPENDS libopenblas0) # Opened at run time, so no tool sees it.
set(CPACK_DEBIAN_PERCEP_PACKAGE_SUGGESTS percep-mpi)
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "percep (= ${PROJECT_VERSION}), mpi-default-bin")
set(CPACK_DEBIAN_MPI_DESCRIPTION "The module behind `percep train --mpi`.")
include(CPack)
