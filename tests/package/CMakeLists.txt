# A project of a user's, built against an installed copy by check_package.sh.
cmake_minimum_required(VERSION 3.21)
project(jetpeg_user LANGUAGES C)

find_package(jetpeg 0.1 REQUIRED)

add_executable(cmake_shared ../../examples/decode.c)
target_link_libraries(cmake_shared PRIVATE jetpeg::jetpeg)

add_executable(cmake_static ../../examples/decode.c)
target_link_libraries(cmake_static PRIVATE jetpeg::jetpeg_static)
