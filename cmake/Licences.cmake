# The notices of the libraries that are linked in or bundled, as Debian and npm ship them.

set(notices share/doc/waveprof/licences)

# These two come with other packages, so no list names them.
set(libraries libstdc++6 libzycore-dev)
file(GLOB lists ${PROJECT_SOURCE_DIR}/scripts/packages/*.txt)
list(FILTER lists EXCLUDE REGEX "(-tests|lint|release)\\.txt$")
foreach(list ${lists})
  file(STRINGS ${list} packages REGEX "^[^#]+-dev$")
  list(APPEND libraries ${packages})
endforeach()

foreach(library ${libraries})
  file(REAL_PATH /usr/share/doc/${library}/copyright notice)
  install(FILES ${notice} DESTINATION ${notices} RENAME ${library} OPTIONAL)
endforeach()

# Debian's notices refer to these, and do not repeat them.
foreach(licence Apache-2.0 GPL-2 GPL-3 LGPL-2 LGPL-2.1 LGPL-3)
  install(FILES /usr/share/common-licenses/${licence} DESTINATION ${notices} OPTIONAL)
endforeach()

install(FILES ${PROJECT_BINARY_DIR}/web/node_modules/d3-selection/LICENSE
        DESTINATION ${notices} RENAME d3)

# NVIDIA's headers open with a notice, which they ask to have in the documentation of their users.
if(TARGET waveprof-cuda)
  file(READ ${WAVEPROF_CUPTI_INCLUDE}/cupti_range_profiler.h header)
  string(FIND "${header}" "\n#" end)
  string(SUBSTRING "${header}" 0 ${end} notice)
  file(WRITE ${PROJECT_BINARY_DIR}/licences/cupti "${notice}")
  install(FILES ${PROJECT_BINARY_DIR}/licences/cupti DESTINATION ${notices})
endif()
