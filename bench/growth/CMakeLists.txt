add_executable(jetpeg-bench-growth ../base.c inputs.c main.c)
target_include_directories(jetpeg-bench-growth PRIVATE ..)
target_link_libraries(jetpeg-bench-growth PRIVATE jetpeg_static)
