doppio_add_layer(fused inputs.cc)
