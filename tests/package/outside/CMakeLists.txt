# Someone else's project, which finds Diorama installed, or fetches it from REPOSITORY.
cmake_minimum_required(VERSION 3.25)
project(Outside LANGUAGES CXX)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(Diorama GIT_REPOSITORY "${REPOSITORY}" GIT_TAG "${TAG}")
  FetchContent_MakeAvailable(Diorama)
else()
  find_package(Diorama 0.1 REQUIRED COMPONENTS client ${COMPONENTS})
endif()

add_executable(share share.cpp)
target_link_libraries(share PRIVATE Diorama::client)

if(TARGET Diorama::testkit)
  add_executable(throwaway throwaway.cpp)
  target_link_libraries(throwaway PRIVATE Diorama::testkit)
endif()

if(TARGET Diorama::server)
  add_executable(embed embed.cpp)
  target_link_libraries(embed PRIVATE Diorama::server)
endif()
