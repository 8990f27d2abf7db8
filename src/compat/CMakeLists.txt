doppio_add_layer(compat JOINED resource.cc streams.cc support.cc tables.cc text-utils.cc)
