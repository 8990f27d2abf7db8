/// Calling the functions of a library that is loaded at run time.
#pragma once

/// A pointer to the function `name`, with the type that its header gives it. The expression
/// `address`, such as a call of dlsym, is evaluated only the first time.
#define DOPPIO_LOADED_FUNCTION(name, address)                                  \
  ([] {                                                                        \
    static auto* const kFunction = reinterpret_cast<decltype(name)*>(address); \
    return kFunction;                                                          \
  }())
