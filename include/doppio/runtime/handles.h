/// What the handle types of NVIDIA's libraries point to, so that no header of theirs is needed.
#pragma once

// NOLINTBEGIN(readability-identifier-naming)
struct CUctx_st;
struct CUevent_st;
struct CUstream_st;
struct cublasContext;
struct curandGenerator_st;
struct cusolverDnContext;
struct cusparseContext;
// NOLINTEND(readability-identifier-naming)
