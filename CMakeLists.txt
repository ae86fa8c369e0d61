cmake_minimum_required(VERSION 3.25)
project(Diorama VERSION 0.1.0 DESCRIPTION "A networked scene server" LANGUAGES CXX)

option(DIORAMA_TESTS "Build the tests" OFF)
option(DIORAMA_BENCH "Build the benchmarks, which need their peers installed" OFF)
option(DIORAMA_WERROR "Make warnings errors, with the compiler that CI uses" OFF)
set(DIORAMA_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(schemas)
include(client/web/Web.cmake)
add_subdirectory(protocol)
add_subdirectory(sockets)
add_subdirectory(server)
add_subdirectory(client)

if(DIORAMA_TESTS OR DIORAMA_BENCH)
  enable_testing()
  add_subdirectory(tests)
endif()
