add_executable(bench-write-sample write_sample.c)
target_link_libraries(bench-write-sample PRIVATE JPEG::JPEG)

foreach(fault idle killed)
  add_executable(bench-with-${fault}-decoder ${fault}_decoder.c ../decoding/main.c)
  target_link_libraries(bench-with-${fault}-decoder PRIVATE bench_decoding)
  target_link_options(bench-with-${fault}-decoder PRIVATE LINKER:--wrap=jp_decode)
endforeach()

find_library(CMOCKA_LIBRARY cmocka REQUIRED)
find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)
add_executable(bench-pruning pruning.c)
target_include_directories(bench-pruning SYSTEM PRIVATE ${CMOCKA_INCLUDE_DIR})
target_link_libraries(bench-pruning PRIVATE bench_decoding ${CMOCKA_LIBRARY})
add_test(NAME bench_pruning COMMAND bench-pruning)

set_target_properties(
  bench-pruning bench-write-sample bench-with-idle-decoder bench-with-killed-decoder
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_test(NAME bench_report COMMAND ${CMAKE_COMMAND}
  -DBENCH=$<TARGET_FILE:jetpeg-bench>
  -DIDLE_BENCH=$<TARGET_FILE:bench-with-idle-decoder>
  -DKILLED_BENCH=$<TARGET_FILE:bench-with-killed-decoder>
  -DWRITE_SAMPLE=$<TARGET_FILE:bench-write-sample>
  -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/scratch
  -P ${CMAKE_CURRENT_SOURCE_DIR}/report.cmake)

add_test(NAME bench_encoding COMMAND ${CMAKE_COMMAND}
  -DBENCH=$<TARGET_FILE:jetpeg-bench-encoding>
  -DWRITE_SAMPLE=$<TARGET_FILE:bench-write-sample>
  -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/encoding-scratch
  -P ${CMAKE_CURRENT_SOURCE_DIR}/encoding.cmake)

if(TARGET jetpeg-bench-lossless)
  add_test(NAME bench_lossless COMMAND jetpeg-bench-lossless --device cpu --seconds 0.002
    ${CMAKE_CURRENT_BINARY_DIR}/encoding-scratch)
  set_tests_properties(bench_encoding PROPERTIES FIXTURES_SETUP sample)
  set_tests_properties(bench_lossless PROPERTIES FIXTURES_REQUIRED sample)
endif()
