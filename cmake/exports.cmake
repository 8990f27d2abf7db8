# Gives the library a version script that exports the public API alone: the namespace doppio, and
# of doppio::detail just what the headers declare, since their inline code calls that.
function(doppio_export_api library)
  set(names)
  foreach(header IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(READ ${header} text)
    # What a namespace declares is not indented. Brackets would upset the lists of CMake.
    string(REGEX REPLACE "[][]" "" text "${text}")
    string(REGEX MATCHALL "\n[A-Za-z][^\n(=;]*[ *&][A-Za-z0-9]+\\(|\n(class|struct) [A-Za-z0-9]+ [:{]"
      declarations "${text}")
    list(TRANSFORM declarations REPLACE "^.*[ *&]([A-Za-z0-9]+)(\\(| [:{])$" "\\1")
    list(APPEND names ${declarations})
  endforeach()
  list(REMOVE_DUPLICATES names)

  # A mangled name has its length before it, so the first three are all but "6detail".
  set(scopes "[a-z1-57-9]" "6[a-ce-z]" "6[A-Z]")
  foreach(name IN LISTS names)
    string(LENGTH ${name} length)
    list(APPEND scopes 6detail${length}${name})
  endforeach()
  # Functions, const methods, and the tables and type information of classes.
  list(TRANSFORM scopes REPLACE ".+" "    _ZN6doppio\\0*@end@ _ZNK6doppio\\0*@end@ _ZT?N6doppio\\0*@end@\n")
  list(JOIN scopes "" patterns)
  set(end ";")
  set(script ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
  file(CONFIGURE OUTPUT ${script} @ONLY
    CONTENT "DOPPIO_${PROJECT_VERSION_MAJOR} {\n  global:\n${patterns}  local: *;\n};\n")
  target_link_options(${library} PRIVATE LINKER:--version-script=${script})
  set_property(TARGET ${library} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()
