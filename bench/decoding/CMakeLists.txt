# jetpeg-bench. All but main.c is a library, which the tests link too.
add_library(bench_decoding STATIC
  configs.c options.c results.c ring.c rows.c search.c start_up.c
  matrix/host.c matrix/matrix.c
  report/document.c report/json.c report/table.c
  sides/all.c sides/jetpeg.c sides/turbo.c)
target_include_directories(bench_decoding PUBLIC .)
target_link_libraries(bench_decoding PUBLIC bench_common)

if(TARGET bench_nvjpeg)
  target_sources(bench_decoding PRIVATE sides/nvjpeg.c)
  target_link_libraries(bench_decoding PUBLIC bench_nvjpeg)
  # Only its header is needed: the library is loaded at run time.
  if(TARGET CUDA::cublas)
    target_sources(bench_decoding PRIVATE matrix/cublas.c)
    target_compile_definitions(bench_decoding PRIVATE BENCH_CUBLAS)
  endif()
endif()

add_executable(jetpeg-bench main.c)
target_link_libraries(jetpeg-bench PRIVATE bench_decoding)
