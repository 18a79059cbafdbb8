add_executable(jetpeg-bench-encoding jetpeg.c main.c turbo.c worker.c)
target_link_libraries(jetpeg-bench-encoding PRIVATE bench_common)

if(TARGET bench_nvjpeg)
  target_sources(jetpeg-bench-encoding PRIVATE nvjpeg.c)
  target_link_libraries(jetpeg-bench-encoding PRIVATE bench_nvjpeg)
endif()
