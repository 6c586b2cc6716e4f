# The contents of a wheel: the extension module and the command. pip reaches this through
# scikit-build-core, which sets SKBUILD.
if(NOT SKBUILD)
  return()
endif()
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)

set(binding ${PROJECT_SOURCE_DIR}/python/percep)
add_custom_command(OUTPUT _core.c
                   COMMAND Python::Interpreter -m cython ${binding}/_core.pyx -o _core.c
                   DEPENDS ${binding}/_core.pyx ${binding}/_header.pxd VERBATIM)
Python_add_library(percep_python MODULE WITH_SOABI _core.c)
set_target_properties(percep_python PROPERTIES OUTPUT_NAME _core)
target_compile_options(percep_python PRIVATE -O2 -Wno-shadow)
target_link_libraries(percep_python PRIVATE percep_static)
# The module exports only its entry point, so it cannot clash with a libpercep in the process.
target_link_options(percep_python PRIVATE LINKER:--exclude-libs,ALL)

install(TARGETS percep_python DESTINATION percep COMPONENT python)
install(TARGETS percep_command DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
