doppio_add_layer(base
  io-funcs.cc log-line.cc log.cc rand.cc random.cc scalar-math.cc text.cc version.cc)
# Without its flags: other layers share this one's precompiled header, and need the same macros.
target_link_libraries(doppio-base PRIVATE ${utf8proc_LINK_LIBRARIES})
target_include_directories(doppio-base SYSTEM PRIVATE ${utf8proc_INCLUDE_DIRS})
set_source_files_properties(version.cc PROPERTIES
  COMPILE_DEFINITIONS DOPPIO_VERSION="${PROJECT_VERSION}")
