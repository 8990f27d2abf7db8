add_library(doppio-speed STATIC from-table.cc measure.cc speed-test.cc)
target_link_libraries(doppio-speed PUBLIC doppio-table PRIVATE CLI11::CLI11)
# The library does the work that is timed, so these need little optimising.
target_compile_options(doppio-speed PUBLIC -O1)

foreach(family device matrix metrics rand sp-matrix sparse-matrix vector)
  set(name cu-${family}-speed-test)
  add_executable(${name} ${name}.cc)
  target_link_libraries(${name} PRIVATE doppio-speed)
endforeach()

add_executable(feat-speed-test feat-speed-test.cc)
target_link_libraries(feat-speed-test PRIVATE doppio-speed)

add_executable(nnet-speed-test nnet-speed-test.cc)
target_link_libraries(nnet-speed-test PRIVATE doppio-speed)

add_executable(python-baseline python-baseline.cc)
target_link_libraries(python-baseline PRIVATE doppio-speed)

add_executable(similarity-speed-test similarity-speed-test.cc)
target_link_libraries(similarity-speed-test PRIVATE doppio-speed)

add_executable(visqol-speed-test visqol-speed-test.cc)
target_link_libraries(visqol-speed-test PRIVATE doppio-speed)

add_executable(kaldi-api-speed-test peers/kaldi-api-speed-test.cc)
target_link_libraries(kaldi-api-speed-test PRIVATE doppio::kaldi)

# Only that they run and that their results are right: no test judges a time.
add_test(NAME speed-tests COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run_all.py results
  --bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} --use-gpu=no --parts compared others cpu --sizes 24x40 9+1)
add_test(NAME feat-speed-test COMMAND feat-speed-test --batch=1)
add_test(NAME nnet-speed-test COMMAND nnet-speed-test --shrink=20 --frames=4096 --use-gpu=no)
add_test(NAME similarity-speed-test COMMAND similarity-speed-test --use-gpu=no --runs=1
  --sequences=2000 --sentences=200 --words=300 --bit-rows=50)
set_tests_properties(speed-tests PROPERTIES ENVIRONMENT PYTHONDONTWRITEBYTECODE=1)
