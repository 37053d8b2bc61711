# Bundles web/ and links it into the program, so that a report needs no file or network.
find_program(NPM npm REQUIRED)
set(web ${PROJECT_SOURCE_DIR}/web)
set(out ${PROJECT_BINARY_DIR}/web)
file(MAKE_DIRECTORY ${out})
file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${web}/src/*)

add_custom_command(
  OUTPUT ${out}/installed
  COMMAND ${CMAKE_COMMAND} -E copy ${web}/package.json ${web}/package-lock.json .
  COMMAND ${NPM} ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund
          --loglevel=error
  COMMAND ${CMAKE_COMMAND} -E touch installed
  DEPENDS ${web}/package-lock.json
  WORKING_DIRECTORY ${out}
  COMMENT "Installing the report's libraries")

add_custom_command(
  OUTPUT ${out}/main.js ${out}/style.css ${out}/page.html
  COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${out}/node_modules node_modules/.bin/esbuild
          ${web}/src/main.ts ${web}/src/style.css --bundle --minify --outdir=. --log-level=warning
  # Each report holds a copy of D3, whose licence asks for its notice in every copy.
  COMMAND sh -c "(echo '/* D3'; cat node_modules/d3-selection/LICENSE; echo '*/') >>main.js"
  COMMAND ${CMAKE_COMMAND} -E copy ${web}/src/page.html .
  DEPENDS ${web_sources} ${out}/installed
  WORKING_DIRECTORY ${out}
  COMMENT "Bundling the report's page"
  VERBATIM)

target_sources(waveprof_report PRIVATE ${CMAKE_CURRENT_LIST_DIR}/assets.S)
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/assets.S PROPERTIES
  COMPILE_OPTIONS -Wa,-I${out}
  OBJECT_DEPENDS "${out}/main.js;${out}/style.css;${out}/page.html")

waveprof_use_packages(waveprof_report libisal)
