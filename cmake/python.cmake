# The contents of a wheel: the extension module and the command. pip reaches this through
# scikit-build-core, which sets SKBUILD.
if(NOT SKBUILD)
  return()
endif()
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)

set(binding ${PROJECT_SOURCE_DIR}/python/percep)
add_custom_command(OUTPUT _core.c
                   COMMAND Python::Interpreter -m cython ${binding}/_core.pyx -o _core.c
                   DEPENDS ${binding}/_core.pyx ${binding}/_header.pxd ${binding}/_data.pxi
                           ${binding}/_grouping.pxi ${binding}/_report.pxi
                   VERBATIM)
Python_add_library(percep_python MODULE WITH_SOABI _core.c)
set_target_properties(percep_python PROPERTIES OUTPUT_NAME _core)
target_compile_options(percep_python PRIVATE -O2 -Wno-shadow)
target_link_libraries(percep_python PRIVATE percep_static)
# The module exports only its entry point, so it cannot clash with a libpercep in the process.
target_link_options(percep_python PRIVATE LINKER:--exclude-libs,ALL)
# Loading the system's C++ runtime would keep a newer one, such as conda's, from being loaded later.
target_link_options(percep_python PRIVATE -static-libstdc++ -static-libgcc)

# The command lives in the package, where it finds the matrix products. A launcher goes on PATH.
set_target_properties(percep_python percep_command PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS percep_python percep_command percep_blas DESTINATION percep COMPONENT python)
install(PROGRAMS python/launcher.py RENAME percep DESTINATION ${SKBUILD_SCRIPTS_DIR}
        COMPONENT python)

# A wheel holds code from these libraries, so it carries their notices, with the licences that those
# only point to.
foreach(package libopenblas-dev libjansson-dev libutf8proc-dev libxxhash-dev libfast-float-dev
        libminizip-dev libexpat1-dev libreadstat-dev rapidjson-dev zlib1g-dev libstdc++6)
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  if(NOT EXISTS ${notice})
    message(WARNING "No licence notice for ${package}: add it before passing this wheel on")
    continue()
  endif()
  install(FILES ${notice} RENAME ${package} DESTINATION percep/notices COMPONENT python)
  file(READ ${notice} text)
  string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" licences "${text}")
  foreach(licence ${licences})
    file(REAL_PATH ${licence} full_text)
    cmake_path(GET licence FILENAME name)
    install(FILES ${full_text} RENAME ${name} DESTINATION percep/notices COMPONENT python)
  endforeach()
endforeach()
