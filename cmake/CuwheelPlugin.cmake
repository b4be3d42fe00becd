# cuwheel_add_plugin(<folder> DESTINATION <dir> [SOURCES <file>...])
#
# Builds <dir>/NAME/NAME.so from the C files in the folder, whose name is NAME, and from SOURCES. Everything
# else in the folder but its tests is copied beside it. CUWHEEL_INCLUDE_DIR must hold cuwheel/plugin.h.
function(cuwheel_add_plugin folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" DESTINATION SOURCES)
  get_filename_component(name "${folder}" NAME)
  set(home "${arg_DESTINATION}/${name}")
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.[ch]")
  list(APPEND sources ${arg_SOURCES})

  # The digest goes into every cell's key, so an edit to a source must run this again.
  set(digests "")
  foreach(source IN LISTS sources)
    file(SHA256 "${source}" digest)
    string(APPEND digests ${digest})
  endforeach()
  string(SHA256 digest "${digests}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})

  file(GLOB_RECURSE data RELATIVE "${folder}" CONFIGURE_DEPENDS "${folder}/*")
  list(FILTER data EXCLUDE REGEX "^[^/]*\\.[ch]$|^tests/|__pycache__|(^|/)\\.")
  file(GLOB_RECURSE stale RELATIVE "${home}" "${home}/*")
  list(REMOVE_ITEM stale ${name}.so ${data})
  foreach(file IN LISTS stale)
    file(REMOVE "${home}/${file}")
  endforeach()
  foreach(file IN LISTS data)
    configure_file("${folder}/${file}" "${home}/${file}" COPYONLY)
  endforeach()

  add_library(plugin_${name} MODULE ${sources})
  set_target_properties(plugin_${name} PROPERTIES OUTPUT_NAME ${name} PREFIX "" C_VISIBILITY_PRESET hidden
                                                  LIBRARY_OUTPUT_DIRECTORY "${home}")
  target_include_directories(plugin_${name} PRIVATE "${CUWHEEL_INCLUDE_DIR}" "${folder}/..")
  target_compile_definitions(plugin_${name} PRIVATE CW_SOURCE_DIGEST="${digest}")
  target_link_options(plugin_${name} PRIVATE LINKER:-z,defs)
endfunction()
