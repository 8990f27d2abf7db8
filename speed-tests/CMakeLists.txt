add_library(doppio-speed STATIC from-table.cc measure.cc speed-test.cc)
target_link_libraries(doppio-speed PUBLIC doppio-table PRIVATE CLI11::CLI11)
# The library does the work that is timed, so these need little optimising.
target_compile_options(doppio-speed PUBLIC -O1)

foreach(family device matrix rand sp-matrix sparse-matrix vector)
  set(name cu-${family}-speed-test)
  add_executable(${name} ${name}.cc)
  target_link_libraries(${name} PRIVATE doppio-speed)
  # Only that they run and that their results are right: no test judges a time.
  add_test(NAME ${name} COMMAND ${name} --sizes=24x40,9+1 --csv)
endforeach()

add_executable(kaldi-api-speed-test peers/kaldi-api-speed-test.cc)
target_link_libraries(kaldi-api-speed-test PRIVATE doppio::kaldi)
add_test(NAME kaldi-api-speed-test COMMAND kaldi-api-speed-test --rows=24 --cols=40)
