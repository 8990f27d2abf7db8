add_executable(doppio-command
  abseil-flags.cc commands.cc eval.cc fetch-models.cc info.cc main.cc progress-bar.cc train.cc
  visqol.cc)
# As one unit, since CLI11 takes longer to compile than all the rest.
set_target_properties(doppio-command PROPERTIES
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0
  OUTPUT_NAME doppio
  INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
target_link_libraries(doppio-command PRIVATE
  doppio-internal doppio-warnings CLI11::CLI11 nlohmann_json::nlohmann_json)
install(TARGETS doppio-command)
