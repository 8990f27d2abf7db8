// A library that is only there to need OpenBLAS.

extern "C" char* openblas_get_config();  // NOLINT(readability-identifier-naming)

extern "C" char* DoppioBlasConfig() { return openblas_get_config(); }
