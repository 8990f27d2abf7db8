add_executable(doppio-command
  cmvn.cc commands.cc compute-feats.cc context.cc copy.cc eval.cc extract-segments.cc feat-sizes.cc
  fetch-models.cc flag-spellings.cc info.cc kaldi-commands.cc kaldi-program.cc main.cc make-links.cc
  nnet-compute.cc nnet-copy.cc output-checks.cc progress-bar.cc sentsim.cc seqdist.cc train.cc
  visqol.cc wav-to-duration.cc whisper-mel.cc)
# As one unit, since CLI11 takes longer to compile than all the rest.
set_target_properties(doppio-command PROPERTIES
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0
  OUTPUT_NAME doppio
  INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
# The library does the work, so this needs little optimising.
target_compile_options(doppio-command PRIVATE -O1)
target_link_libraries(doppio-command PRIVATE
  doppio-internal doppio-warnings CLI11::CLI11 nlohmann_json::nlohmann_json)
