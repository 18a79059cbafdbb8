# What a build for Windows has in place of the files and calls that need POSIX.
set(headers ${CMAKE_CURRENT_SOURCE_DIR}/include)
foreach(target jetpeg_objects jetpeg_cli)
  target_sources(${target} PRIVATE c_library.c cores.c)
  target_include_directories(${target} PRIVATE include)
  # GCC checks formats against Microsoft's printf, though it links MinGW's. It also spills AVX
  # registers to a stack that Windows does not align for them.
  target_compile_options(${target} PRIVATE -include${headers}/c_library.h -Wno-format
                                           -Wa,-muse-unaligned-vector-move)
endforeach()

target_sources(jetpeg_objects PRIVATE system.c)
target_compile_definitions(jetpeg_objects PRIVATE "JP_API=__declspec(dllexport)")
target_link_options(jetpeg PRIVATE -static)

target_sources(jetpeg_cli PRIVATE files.c process.c)
target_include_directories(jetpeg_cli PRIVATE ${PROJECT_SOURCE_DIR}/cli)
target_compile_options(jetpeg_cli PRIVATE -include${headers}/posix.h)
target_link_options(jetpeg_cli PRIVATE -static -municode)

install(TARGETS jetpeg)
install(FILES ${PROJECT_SOURCE_DIR}/include/jetpeg.h TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION .)
