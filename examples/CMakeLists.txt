add_executable(example_decode decode.c)
target_link_libraries(example_decode PRIVATE jetpeg)

add_executable(make_samples make_samples.c)
target_link_libraries(make_samples PRIVATE JPEG::JPEG m)
