add_library(doppio-speed STATIC measure.cc speed-test.cc)
target_link_libraries(doppio-speed PUBLIC doppio-table PRIVATE CLI11::CLI11)

foreach(name cu-matrix-speed-test cu-vector-speed-test)
  add_executable(${name} ${name}.cc)
  target_link_libraries(${name} PRIVATE doppio-speed)
  # Only that they run and that their results are right: no test judges a time.
  add_test(NAME ${name} COMMAND ${name} --sizes=24x40 --csv)
endforeach()
