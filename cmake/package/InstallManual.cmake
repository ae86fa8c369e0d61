# Installs the manual, with each file of the checkout that it links to, so that no link breaks.
set(checkout "@PROJECT_SOURCE_DIR@")
cmake_path(APPEND CMAKE_INSTALL_PREFIX "@CMAKE_INSTALL_DATAROOTDIR@/doc/diorama" OUTPUT_VARIABLE manual)
file(INSTALL "${checkout}/README.md" "${checkout}/docs" DESTINATION "${manual}")

file(GLOB pages "${checkout}/docs/*.md")
foreach(page IN LISTS pages)
  file(READ "${page}" text)
  string(REGEX MATCHALL "\\(\\.\\./[^)#]+" links "${text}")
  foreach(link IN LISTS links)
    string(REPLACE "(../" "" path "${link}")
    cmake_path(GET path PARENT_PATH folder)
    # Not a folder: that could hold anything that a build has left there.
    if(NOT IS_DIRECTORY "${checkout}/${path}" AND EXISTS "${checkout}/${path}")
      file(INSTALL "${checkout}/${path}" DESTINATION "${manual}/${folder}")
    endif()
  endforeach()
endforeach()
