# Each test_*.c is one cmocka program, linked with the library's internals.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

file(GLOB test_sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(${name} PRIVATE EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
  target_link_libraries(${name} PRIVATE percep_static PkgConfig::cmocka PkgConfig::dependencies m)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

target_link_options(test_faults PRIVATE
  "LINKER:--wrap=aligned_alloc,--wrap=realloc,--wrap=write,--wrap=fsync,--wrap=rename"
  "LINKER:--wrap=pthread_create")
target_link_options(test_threads PRIVATE "LINKER:--wrap=pthread_create")
