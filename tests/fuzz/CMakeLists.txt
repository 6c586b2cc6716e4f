# libFuzzer targets. They need clang; run.sh configures, builds and runs them.
target_compile_options(percep_core PRIVATE -fsanitize=fuzzer-no-link)
target_compile_definitions(percep_core PRIVATE PERCEP_SMALL_READS)

# The unrolled vector loops take minutes to optimise under sanitizers.
get_directory_property(simd_targets DIRECTORY ${PROJECT_SOURCE_DIR} BUILDSYSTEM_TARGETS)
list(FILTER simd_targets INCLUDE REGEX "^simd_")
foreach(loops ${simd_targets})
  target_compile_options(${loops} PRIVATE -O0 -fno-sanitize=undefined)
endforeach()

add_custom_target(fuzzers)
macro(add_fuzzer name source)
  add_executable(fuzz_${name} ${source} common.c)
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(fuzz_${name} PRIVATE FORMAT="${name}")
  target_link_libraries(fuzz_${name} PRIVATE percep_static)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endmacro()

foreach(format auto csv arff svmlight lines npy jsonl orange xlsx ts vw conll)
  add_fuzzer(${format} reader.c)
endforeach()
add_fuzzer(model model.c)
