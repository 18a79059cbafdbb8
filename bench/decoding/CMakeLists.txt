# jetpeg-bench. Tests link its objects to faulty decoders.
add_library(bench_objects OBJECT
  configs.c main.c options.c results.c ring.c rows.c search.c start_up.c
  matrix/host.c matrix/matrix.c
  report/document.c report/json.c report/table.c
  sides/all.c sides/jetpeg.c sides/turbo.c)
target_include_directories(bench_objects PRIVATE .)
target_link_libraries(bench_objects PUBLIC bench_common)

if(TARGET bench_nvjpeg)
  target_sources(bench_objects PRIVATE sides/nvjpeg.c)
  target_link_libraries(bench_objects PUBLIC bench_nvjpeg)
  # Only its header is needed: the library is loaded at run time.
  if(TARGET CUDA::cublas)
    target_sources(bench_objects PRIVATE matrix/cublas.c)
    target_compile_definitions(bench_objects PRIVATE BENCH_CUBLAS)
  endif()
endif()

add_executable(jetpeg-bench)
target_link_libraries(jetpeg-bench PRIVATE bench_objects)
