/// The macros that make a class or a function visible outside the shared library.
#pragma once

/// Marks each class of the installed headers, and each of their functions that the library defines.
#define DOPPIO_API __attribute__((visibility("default")))

/// Marks what only doppio's own command, Python package or speed tests call. Any release may change
/// or remove it.
#define DOPPIO_INTERNAL DOPPIO_API
