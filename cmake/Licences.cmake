# The notices of the libraries that are linked in or bundled, as Debian and npm ship them.

set(notices share/doc/waveprof/licences)

set(libraries libstdc++6)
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
foreach(licence Apache-2.0 GPL-3 LGPL-3)
  install(FILES /usr/share/common-licenses/${licence} DESTINATION ${notices} OPTIONAL)
endforeach()

install(FILES ${PROJECT_BINARY_DIR}/web/node_modules/d3-selection/LICENSE
        DESTINATION ${notices} RENAME d3)
