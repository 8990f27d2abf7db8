doppio_add_layer(io JOINED
  audio/audio-bytes.cc audio/audio-decoder.cc audio/audio.cc audio/containers.cc
  audio/flac-decoder.cc audio/mpeg-decoder.cc audio/resample.cc audio/sinc-resample.cc
  audio/sndfile-decoder.cc audio/wav-header.cc
  numpy/npy.cc numpy/npz.cc numpy/numpy-array.cc
  plot/axes.cc plot/picture.cc plot/png.cc plot/svg.cc
  stream/appended-file.cc stream/child.cc stream/file-format.cc stream/files.cc stream/gunzip.cc
  stream/input.cc stream/output-guard.cc stream/output.cc stream/scratch-file.cc
  stream/specifiers.cc
  table/foreign-features.cc table/script.cc table/table-codecs.cc table/table-index.cc
  table/table-sink.cc table/table-source.cc
  text/data-dir.cc text/delimited.cc text/keyed-file.cc text/parse-options.cc text/segments.cc
  text/text-file.cc)
target_link_libraries(doppio-io PRIVATE
  PkgConfig::flac PkgConfig::minizip PkgConfig::mpg123 PkgConfig::ogg PkgConfig::sndfile
  PkgConfig::soxr)

# Cairo is not linked: the first PNG loads it.
target_include_directories(doppio-io SYSTEM PRIVATE ${cairo_INCLUDE_DIRS})

# FFmpeg is not linked: the first file that needs it loads it.
if(avformat_FOUND)
  target_sources(doppio-io PRIVATE audio/ffmpeg-decoder.cc)
  set_source_files_properties(audio/ffmpeg-decoder.cc PROPERTIES
    INCLUDE_DIRECTORIES "${avformat_INCLUDE_DIRS}")
else()
  target_sources(doppio-io PRIVATE audio/ffmpeg-absent.cc)
endif()
