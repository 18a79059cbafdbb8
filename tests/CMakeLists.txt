find_library(CMOCKA_LIBRARY cmocka REQUIRED)
find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)

add_library(test_support STATIC
  support/batch.c support/bytes.c support/call.c support/encoded.c support/expected.c
  support/folder.c support/guarded.c support/hooks.c support/kinds.c support/native.c
  support/native_cuda.c support/native_opencl.c support/operands.c support/pixels.c
  support/random.c support/recipe.c support/reference.c support/script.c support/specimen.c
  support/suite.c support/tally.c support/warp_reference.c support/workload.c)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_include_directories(test_support SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR} ${OPENCL_INCLUDE_DIR})
target_link_libraries(test_support
  PUBLIC ${CMOCKA_LIBRARY} JPEG::JPEG Threads::Threads ${CMAKE_DL_LIBS} m)

function(add_suite name library)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE test_support ${library})
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

foreach(name allocators arguments budget contexts convert cuda_streams decode_damage decode_depths
             decode_entropy decode_mutants decode_oddities decode_outputs decode_pixels
             decode_progressive decode_routes decode_scaled encode_bytes encode_files
             encode_metadata files hooks images limits load orient paths probe requests resize
             resources streams stress threads threshold views warp codecs splitter yuv_geometry
             thumbnail)
  add_suite(${name} jetpeg)
endforeach()

# Again in portable C, which a processor with AVX2 would never run.
foreach(name contexts convert resize threshold views warp)
  add_test(NAME portable_${name} COMMAND test_${name})
  set_tests_properties(portable_${name} PROPERTIES ENVIRONMENT JETPEG_AVX2=off)
endforeach()
foreach(name contexts convert threshold warp) # these have references of their own
  set_property(TEST portable_${name} APPEND PROPERTY ENVIRONMENT JETPEG_TEST_DEVICES=cpu)
endforeach()

# These reach into the context, so they must run with the library that they were built against.
foreach(name decode_cuts decode_tuning)
  add_suite(${name} jetpeg_static)
  target_sources(test_${name} PRIVATE support/internals.c)
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
endforeach()

find_program(JPEGTRAN jpegtran)
add_suite(lossless jetpeg)
target_compile_definitions(test_lossless
  PRIVATE JPEGTRAN="$<IF:$<BOOL:${JPEGTRAN}>,${JPEGTRAN},jpegtran>")

add_suite(host_memory jetpeg_static)
foreach(function malloc calloc realloc reallocarray aligned_alloc posix_memalign free)
  target_link_options(test_host_memory PRIVATE LINKER:--wrap=${function})
endforeach()

foreach(name log weak_devices)
  add_suite(${name} jetpeg_static)
  target_sources(test_${name} PRIVATE support/weak_driver.c)
  target_link_options(test_${name} PRIVATE LINKER:--wrap=dlsym)
endforeach()

add_suite(sharing jetpeg_static)
target_sources(test_sharing PRIVATE support/slow_file.c)
target_link_options(test_sharing PRIVATE LINKER:--wrap=jpeg_read_header)

# Programs that other tests run.
foreach(name racy_kernel resize_pipe)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE test_support jetpeg)
endforeach()

add_test(NAME exports COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_exports.sh
  ${PROJECT_SOURCE_DIR}/include/jetpeg.h $<TARGET_FILE:jetpeg> $<TARGET_FILE:jetpeg_static>)

add_test(NAME package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/check_package.sh
  ${PROJECT_BINARY_DIR} ${CMAKE_INSTALL_LIBDIR})
set_tests_properties(package PROPERTIES ENVIRONMENT "CC=${CMAKE_C_COMPILER};CFLAGS=${CMAKE_C_FLAGS}")

add_subdirectory(compat)
add_subdirectory(fuzz)
add_subdirectory(system)
