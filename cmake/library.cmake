# The library: percep_core holds the objects, percep is shared and percep_static is static.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(dependencies REQUIRED IMPORTED_TARGET jansson zlib libutf8proc minizip expat)
find_library(READSTAT_LIBRARY readstat REQUIRED)
find_path(RAPIDJSON_INCLUDE rapidjson/reader.h REQUIRED)
find_path(FAST_FLOAT_INCLUDE fast_float/fast_float.h REQUIRED)
find_path(XXHASH_INCLUDE xxhash.h REQUIRED)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "simd/target.c$")
add_library(percep_core OBJECT ${library_sources})
target_include_directories(percep_core PUBLIC include src)
target_include_directories(percep_core SYSTEM PUBLIC ${FAST_FLOAT_INCLUDE} ${XXHASH_INCLUDE}
                           ${RAPIDJSON_INCLUDE})
target_link_libraries(percep_core PUBLIC PkgConfig::dependencies)
set(library_objects $<TARGET_OBJECTS:percep_core>)

# OpenBLAS is opened at run time. A wheel carries its own: the matrix products of the static library.
option(PERCEP_BUNDLE_BLAS "Build libpercep_blas.so, to be found through an RPATH" "${SKBUILD}")
set(blas_library libopenblas.so.0)
if(PERCEP_BUNDLE_BLAS)
  find_library(OPENBLAS_ARCHIVE libopenblas.a REQUIRED)
  set(blas_library libpercep_blas.so)
  set(blas_names cblas_sgemm cblas_dgemm openblas_get_num_threads openblas_set_num_threads
      openblas_get_corename)
  file(CONFIGURE OUTPUT blas.map CONTENT "{ global: ${blas_names}; local: *; };")
  file(CONFIGURE OUTPUT blas.c CONTENT "typedef int nothing_of_our_own;")
  list(TRANSFORM blas_names PREPEND LINKER:--undefined=)
  add_library(percep_blas MODULE ${PROJECT_BINARY_DIR}/blas.c)
  target_link_options(percep_blas PRIVATE ${blas_names} -s
                      LINKER:--version-script=${PROJECT_BINARY_DIR}/blas.map)
  target_link_libraries(percep_blas PRIVATE ${OPENBLAS_ARCHIVE} Threads::Threads m)
endif()
set_source_files_properties(src/simd/blas.c PROPERTIES
                            COMPILE_DEFINITIONS BLAS_LIBRARY="${blas_library}")

# Compiles the one body of the vector loops for an instruction set, in both precisions.
macro(add_simd name vector_bytes)
  foreach(real_bytes 4 8)
    set(loops simd_${name}_${real_bytes})
    add_library(${loops} OBJECT src/simd/target.c)
    target_include_directories(${loops} PRIVATE include src)
    target_compile_definitions(${loops} PRIVATE SIMD=${loops} REAL_BYTES=${real_bytes}
                               VECTOR_BYTES=${vector_bytes})
    target_compile_options(${loops} PRIVATE ${ARGN})
    list(APPEND library_objects $<TARGET_OBJECTS:${loops}>)
  endforeach()
endmacro()

add_simd(scalar REAL_BYTES -fno-tree-vectorize)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_simd(sse2 16)
  add_simd(avx2 32 -mavx2 -mfma)
  add_simd(avx512 64 -mavx512bw -mavx512dq -mavx512vl -mfma -mprefer-vector-width=512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  add_simd(neon 16)
endif()

add_library(percep SHARED ${library_objects})
add_library(percep_static STATIC ${library_objects})
add_library(percep::percep ALIAS percep)
foreach(library percep percep_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME percep LINKER_LANGUAGE CXX)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE PkgConfig::dependencies ${READSTAT_LIBRARY} Threads::Threads m
                        ${CMAKE_DL_LIBS})
endforeach()
# The compiler's C++ runtime may be newer than that of the system that runs the library.
target_link_options(percep PRIVATE -static-libstdc++ -static-libgcc)
set_target_properties(percep PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
