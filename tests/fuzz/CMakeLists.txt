# Every build compiles the targets, so that they keep up with the code. The fuzz preset links them.
foreach(name markers exif xmp iptc metadata pnm splitter)
  if(JETPEG_FUZZ)
    add_executable(fuzz_${name} ${name}.c)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.c)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE jetpeg_objects)
endforeach()

add_executable(make_seeds make_seeds.c)
target_include_directories(make_seeds PRIVATE ..)
target_link_libraries(make_seeds PRIVATE test_support jetpeg)
