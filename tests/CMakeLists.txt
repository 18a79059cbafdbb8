find_library(CMOCKA_LIBRARY cmocka REQUIRED)
find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)

add_library(test_support STATIC
  support/batch.c support/bytes.c support/expected.c support/guarded.c support/native.c
  support/native_cuda.c support/native_opencl.c support/pixels.c support/random.c
  support/recipe.c support/reference.c support/suite.c
  support/kinds.c support/script.c support/workload.c)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_include_directories(test_support SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR} ${OPENCL_INCLUDE_DIR})
target_link_libraries(test_support
  PUBLIC ${CMOCKA_LIBRARY} JPEG::JPEG Threads::Threads ${CMAKE_DL_LIBS})

function(add_suite name library)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE test_support ${library})
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

foreach(name allocators arguments contexts decode_damage decode_entropy decode_oddities
             decode_outputs decode_pixels decode_routes images limits probe resources streams)
  add_suite(${name} jetpeg)
endforeach()

foreach(name decode_depths decode_mutants decode_progressive decode_scaled threads)
  add_suite(${name} jetpeg)
endforeach()

foreach(name convert orient threshold warp)
  add_suite(${name} "jetpeg;m")
  target_sources(test_${name} PRIVATE support/operands.c)
endforeach()
target_sources(test_warp PRIVATE support/warp_reference.c)

add_suite(host_memory jetpeg_static)
foreach(function malloc calloc realloc reallocarray aligned_alloc posix_memalign free)
  target_link_options(test_host_memory PRIVATE LINKER:--wrap=${function})
endforeach()

# This one reaches into the context, so it must run with the library that it was built against.
add_suite(decode_tuning jetpeg_static)
target_sources(test_decode_tuning PRIVATE support/internals.c)
target_include_directories(test_decode_tuning PRIVATE ${PROJECT_SOURCE_DIR}/src)

target_sources(test_support PRIVATE support/encoded.c)
add_suite(encode_bytes jetpeg)
add_suite(encode_files jetpeg)
add_suite(encode_metadata jetpeg)

add_suite(resize jetpeg_static)
target_sources(test_resize PRIVATE support/internals.c)
target_include_directories(test_resize PRIVATE ${PROJECT_SOURCE_DIR}/src)
add_suite(load jetpeg)
add_executable(resize_pipe resize_pipe.c)
target_link_libraries(resize_pipe PRIVATE test_support jetpeg)

add_suite(weak_devices jetpeg_static)
target_sources(test_weak_devices PRIVATE support/weak_driver.c)
target_link_options(test_weak_devices PRIVATE LINKER:--wrap=dlsym)

add_subdirectory(fuzz)

add_suite(files jetpeg)

add_executable(racy_kernel racy_kernel.c)
target_link_libraries(racy_kernel PRIVATE test_support jetpeg)

add_test(NAME exports COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_exports.sh
  ${PROJECT_SOURCE_DIR}/include/jetpeg.h $<TARGET_FILE:jetpeg> $<TARGET_FILE:jetpeg_static>)

add_test(NAME package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/check_package.sh
  ${PROJECT_BINARY_DIR} ${CMAKE_INSTALL_LIBDIR})
set_tests_properties(package PROPERTIES ENVIRONMENT "CC=${CMAKE_C_COMPILER};CFLAGS=${CMAKE_C_FLAGS}")

add_subdirectory(compat)
