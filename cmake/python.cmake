# The contents of a wheel: the extension module and the command. pip reaches this through
# scikit-build-core, which sets SKBUILD.
if(NOT SKBUILD)
  return()
endif()
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)

set(binding ${PROJECT_SOURCE_DIR}/python/percep)
add_custom_command(OUTPUT _core.c
                   COMMAND Python::Interpreter -m cython ${binding}/_core.pyx -o _core.c
                   DEPENDS ${binding}/_core.pyx ${binding}/_header.pxd ${binding}/_grouping.pxi
                   VERBATIM)
Python_add_library(percep_python MODULE WITH_SOABI _core.c)
set_target_properties(percep_python PROPERTIES OUTPUT_NAME _core)
target_compile_options(percep_python PRIVATE -O2 -Wno-shadow)
target_link_libraries(percep_python PRIVATE percep_static)
# The module exports only its entry point, so it cannot clash with a libpercep in the process.
target_link_options(percep_python PRIVATE LINKER:--exclude-libs,ALL)

# The command lives in the package, where it finds the matrix products. A launcher goes on PATH.
set_target_properties(percep_python percep_command PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS percep_python percep_command percep_blas DESTINATION percep COMPONENT python)
install(PROGRAMS python/launcher.py RENAME percep DESTINATION ${SKBUILD_SCRIPTS_DIR}
        COMPONENT python)

# A wheel holds code from these libraries, so it carries their notices where the system has them.
foreach(package libopenblas-dev libjansson-dev libutf8proc-dev libxxhash-dev libfast-float-dev)
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  install(FILES ${notice} RENAME ${package} DESTINATION percep/notices COMPONENT python OPTIONAL)
endforeach()
