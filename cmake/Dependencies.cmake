# A library that has code to link belongs in one of the two included files, which the installed package reads too.
macro(diorama_find_package)
  find_package(${ARGN} REQUIRED)
endmacro()

macro(diorama_find_module prefix module)
  pkg_check_modules(${prefix} REQUIRED IMPORTED_TARGET ${module})
endmacro()

include("${CMAKE_CURRENT_LIST_DIR}/ClientLibraries.cmake")
find_package(Boost 1.81 REQUIRED)
find_package(FlatBuffers REQUIRED)
find_package(nlohmann_json REQUIRED)

if(DIORAMA_BUILD_SERVER)
  include("${CMAKE_CURRENT_LIST_DIR}/ServerLibraries.cmake")
  find_package(CLI11 REQUIRED)
endif()

# Only our own sources read these, so a user of the installed libraries needs none of them.
set(DIORAMA_HEADER_ONLY Boost::headers flatbuffers::flatbuffers nlohmann_json::nlohmann_json)
