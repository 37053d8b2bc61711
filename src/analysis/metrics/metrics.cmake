# Embeds metrics/*/*.yaml, so that the program needs no file beside it.
file(GLOB catalogue_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/metrics
     ${PROJECT_SOURCE_DIR}/metrics/*/*.yaml)
set(entries "")
foreach(file ${catalogue_files})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
               ${PROJECT_SOURCE_DIR}/metrics/${file})
  file(READ ${PROJECT_SOURCE_DIR}/metrics/${file} text)
  string(APPEND entries "{\"${file}\", R\"yaml(${text})yaml\"},\n")
endforeach()
set(generated ${CMAKE_CURRENT_BINARY_DIR}/embedded)
file(WRITE ${generated}/catalogue_files.new "${entries}")
file(COPY_FILE ${generated}/catalogue_files.new ${generated}/catalogue_files.inc ONLY_IF_DIFFERENT)
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/embedded_files.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${generated})

# The loops over dispatches are written for the vectorizer.
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/column_math.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-fno-trapping-math" SKIP_PRECOMPILE_HEADERS ON)
