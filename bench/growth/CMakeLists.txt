add_executable(jetpeg-bench-growth inputs.c main.c)
target_link_libraries(jetpeg-bench-growth PRIVATE bench_common)
