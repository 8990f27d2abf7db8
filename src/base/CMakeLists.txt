doppio_add_layer(base
  io-funcs.cc log-line.cc log.cc rand.cc random.cc scalar-math.cc text.cc version.cc)
target_link_libraries(doppio-base PRIVATE PkgConfig::utf8proc)
set_source_files_properties(version.cc PROPERTIES
  COMPILE_DEFINITIONS DOPPIO_VERSION="${PROJECT_VERSION}")
