cmake_minimum_required(VERSION 3.13)
project(examples C)

find_package(jitdump 1.1 REQUIRED)

add_executable(one_line one_line.c)
target_link_libraries(one_line PRIVATE jitdump::jitdump)

add_library(crash_handler SHARED crash_handler.c)
target_link_libraries(crash_handler PRIVATE jitdump::profiler)
