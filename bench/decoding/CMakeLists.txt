# jetpeg-bench. A test links its objects to a faulty decoder.
add_library(bench_objects OBJECT
  configs.c main.c options.c results.c ring.c rows.c
  report/document.c report/json.c report/table.c
  sides/all.c sides/jetpeg.c sides/turbo.c)
target_include_directories(bench_objects PRIVATE .)
target_link_libraries(bench_objects PUBLIC bench_common)

if(TARGET bench_nvjpeg)
  target_sources(bench_objects PRIVATE sides/nvjpeg.c)
  target_link_libraries(bench_objects PUBLIC bench_nvjpeg)
endif()

add_executable(jetpeg-bench)
target_link_libraries(jetpeg-bench PRIVATE bench_objects)
