/// Puts doppio's names into namespace kaldi. Programs overload some of them there, which would hide
/// a using-directive; so each has a declaration of its own.
#pragma once

#include "doppio/base/log.h"
#include "doppio/base/rand.h"
#include "doppio/base/scalar-math.h"
#include "doppio/cudamatrix/cu-matrix-lib.h"
#include "doppio/io/parse-options.h"

namespace kaldi {

// Types, numbers and logging.
using doppio::ApproxEqual;
using doppio::AssertEqual;
using doppio::BaseFloat;
using doppio::Exp;
using doppio::GetVerboseLevel;
using doppio::int16;
using doppio::int32;
using doppio::int64;
using doppio::int8;
using doppio::KaldiFatalError;
using doppio::kLogZeroDouble;
using doppio::kLogZeroFloat;
using doppio::Log;
using doppio::Log1p;
using doppio::LogAdd;
using doppio::Rand;
using doppio::RandGauss;
using doppio::RandInt;
using doppio::RandomState;
using doppio::RandUniform;
using doppio::SetVerboseLevel;
using doppio::Timer;
using doppio::uint16;
using doppio::uint32;
using doppio::uint64;
using doppio::uint8;
using doppio::WithProb;

// Files and options.
using doppio::ExpectToken;
using doppio::OptionsItf;
using doppio::ParseOptions;
using doppio::Peek;
using doppio::ReadBasicType;
using doppio::ReadIntegerVector;
using doppio::ReadToken;
using doppio::WriteBasicType;
using doppio::WriteIntegerVector;
using doppio::WriteToken;
using doppio::operator<<;
using doppio::operator>>;

// Matrix types and constants.
using doppio::CompressionMethod;
using doppio::CuCompressedMatrixType;
using doppio::GeneralMatrixType;
using doppio::kAutomaticMethod;
using doppio::kCompressedMatrix;
using doppio::kCompressedMatrixInt16;
using doppio::kCompressedMatrixInt8;
using doppio::kCompressedMatrixUint16;
using doppio::kCompressedMatrixUint8;
using doppio::kCopyData;
using doppio::kDefaultStride;
using doppio::kFullMatrix;
using doppio::kNoTrans;
using doppio::kOneByteAuto;
using doppio::kOneByteUnsignedInteger;
using doppio::kOneByteZeroOne;
using doppio::kSetZero;
using doppio::kSparseMatrix;
using doppio::kSpeechFeature;
using doppio::kStrideEqualNumCols;
using doppio::kTakeLower;
using doppio::kTakeMean;
using doppio::kTakeMeanAndCheck;
using doppio::kTakeUpper;
using doppio::kTrans;
using doppio::kTwoByteAuto;
using doppio::kTwoByteSignedInteger;
using doppio::kUndefined;
using doppio::MatrixIndexT;
using doppio::MatrixResizeType;
using doppio::MatrixStrideType;
using doppio::MatrixTransposeType;
using doppio::OtherReal;
using doppio::SignedMatrixIndexT;
using doppio::SpCopyType;
using doppio::UnsignedMatrixIndexT;

// Classes.
using doppio::CompressedMatrix;
using doppio::CuArray;
using doppio::CuArrayBase;
using doppio::CuBlockMatrix;
using doppio::CuCompressedMatrix;
using doppio::CuCompressedMatrixBase;
using doppio::CuDevice;
using doppio::CuMatrix;
using doppio::CuMatrixBase;
using doppio::CuPackedMatrix;
using doppio::CuRand;
using doppio::CuSparseMatrix;
using doppio::CuSpMatrix;
using doppio::CuSubArray;
using doppio::CuSubMatrix;
using doppio::CuSubVector;
using doppio::CuTimer;
using doppio::CuTpMatrix;
using doppio::CuValue;
using doppio::CuVector;
using doppio::CuVectorBase;
using doppio::GeneralMatrix;
using doppio::Matrix;
using doppio::MatrixBase;
using doppio::PackedMatrix;
using doppio::SparseMatrix;
using doppio::SparseVector;
using doppio::SpMatrix;
using doppio::SubMatrix;
using doppio::SubVector;
using doppio::TpMatrix;
using doppio::Vector;
using doppio::VectorBase;

// Functions.
using doppio::AddMatMatBatched;
using doppio::AppendGeneralMatrixRows;
using doppio::GetCublasHandle;
using doppio::GetCurandHandle;
using doppio::GetCusolverDnHandle;
using doppio::GetCusparseHandle;
using doppio::NewCuCompressedMatrix;
using doppio::RegisterCuAllocatorOptions;
using doppio::SameDim;
using doppio::SameDimAndStride;
using doppio::SortSvd;
using doppio::SynchronizeGpu;
using doppio::TraceMat;
using doppio::TraceMatMat;
using doppio::TraceMatMatMat;
using doppio::TraceMatMatMatMat;
using doppio::TraceMatSmat;
using doppio::TraceMatSpMat;
using doppio::TraceMatSpMatSp;
using doppio::TraceSpMat;
using doppio::TraceSpSp;
using doppio::TraceSpSpLower;
using doppio::VecMatVec;
using doppio::VecSpVec;
using doppio::VecSvec;
using doppio::VecVec;

namespace cu {
using doppio::cu::BackpropLstmNonlinearity;
using doppio::cu::ComputeLstmNonlinearity;
using doppio::cu::Copy;
using doppio::cu::CpuBackpropLstmNonlinearity;
using doppio::cu::CpuComputeLstmNonlinearity;
using doppio::cu::DiffNormalizePerRow;
using doppio::cu::EnsureNonzero;
using doppio::cu::NormalizePerRow;
using doppio::cu::Randomize;
using doppio::cu::RegularizeL1;
using doppio::cu::Splice;
}  // namespace cu
}  // namespace kaldi

// NOLINTBEGIN(google-global-names-in-headers): Kaldi has them there.
using doppio::int16;
using doppio::int32;
using doppio::int64;
using doppio::int8;
using doppio::uint16;
using doppio::uint32;
using doppio::uint64;
using doppio::uint8;
// NOLINTEND(google-global-names-in-headers)
