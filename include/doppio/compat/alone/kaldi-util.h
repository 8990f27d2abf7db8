/// Stands in for Kaldi's util/ in a program that has no Kaldi beside it.
#pragma once

#include "doppio/compat/alone/edit-distance.h"
#include "doppio/compat/alone/kaldi-base.h"
#include "doppio/compat/alone/streams.h"
#include "doppio/compat/alone/tables.h"
#include "doppio/compat/alone/text-utils.h"

namespace kaldi {

// Streams.
using doppio::compat::Input;
using doppio::compat::Output;
using doppio::compat::PrintableRxfilename;
using doppio::compat::PrintableWxfilename;
using doppio::compat::ReadKaldiObject;
using doppio::compat::WriteKaldiObject;

// Text.
using doppio::compat::ConvertStringToInteger;
using doppio::compat::ConvertStringToReal;
using doppio::compat::IsToken;
using doppio::compat::LevenshteinAlignment;
using doppio::compat::SplitStringToFloats;
using doppio::compat::SplitStringToIntegers;
using doppio::compat::SplitStringToVector;
using doppio::compat::Trim;

// Tables.
using doppio::compat::ClassifyRspecifier;
using doppio::compat::ClassifyWspecifier;
using doppio::compat::kArchiveRspecifier;
using doppio::compat::kArchiveWspecifier;
using doppio::compat::kBothWspecifier;
using doppio::compat::kNoRspecifier;
using doppio::compat::kNoWspecifier;
using doppio::compat::kScriptRspecifier;
using doppio::compat::kScriptWspecifier;
using doppio::compat::RandomAccessTableReader;
using doppio::compat::RandomAccessTableReaderMapped;
using doppio::compat::RspecifierOptions;
using doppio::compat::RspecifierType;
using doppio::compat::SequentialTableReader;
using doppio::compat::TableWriter;
using doppio::compat::WspecifierOptions;
using doppio::compat::WspecifierType;

template <class T>
using KaldiObjectHolder = doppio::compat::StoredHolder<T>;
template <class T>
using BasicHolder = doppio::compat::StoredHolder<T>;
/// Only for int32.
template <class T>
using BasicVectorHolder = doppio::compat::StoredHolder<std::vector<T>>;
using TokenHolder = doppio::compat::StoredHolder<std::string>;
using TokenVectorHolder = doppio::compat::StoredHolder<std::vector<std::string>>;
using HtkMatrixHolder =
    doppio::compat::StoredHolder<std::pair<Matrix<BaseFloat>, HtkHeader>, doppio::compat::HtkForm>;
template <int kColumns = 13>
using SphinxMatrixHolder =
    doppio::compat::StoredHolder<Matrix<BaseFloat>, doppio::compat::SphinxForm<kColumns>>;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define DOPPIO_NAME_TABLES(Stem, Read, Written)                                        \
  using Stem##Writer = TableWriter<KaldiObjectHolder<Written>>;                        \
  using Sequential##Stem##Reader = SequentialTableReader<KaldiObjectHolder<Read>>;     \
  using RandomAccess##Stem##Reader = RandomAccessTableReader<KaldiObjectHolder<Read>>; \
  using RandomAccess##Stem##ReaderMapped = RandomAccessTableReaderMapped<KaldiObjectHolder<Read>>
// NOLINTEND(bugprone-macro-parentheses)
DOPPIO_NAME_TABLES(BaseFloatMatrix, Matrix<BaseFloat>, MatrixBase<BaseFloat>);
DOPPIO_NAME_TABLES(BaseFloatVector, Vector<BaseFloat>, VectorBase<BaseFloat>);
DOPPIO_NAME_TABLES(BaseFloatCuMatrix, CuMatrix<BaseFloat>, CuMatrixBase<BaseFloat>);
DOPPIO_NAME_TABLES(BaseFloatCuVector, CuVector<BaseFloat>, CuVector<BaseFloat>);
DOPPIO_NAME_TABLES(DoubleMatrix, Matrix<double>, MatrixBase<double>);
DOPPIO_NAME_TABLES(DoubleVector, Vector<double>, VectorBase<double>);
DOPPIO_NAME_TABLES(DoubleCuMatrix, CuMatrix<double>, CuMatrixBase<double>);
DOPPIO_NAME_TABLES(DoubleCuVector, CuVector<double>, CuVector<double>);
DOPPIO_NAME_TABLES(GeneralMatrix, GeneralMatrix, GeneralMatrix);
DOPPIO_NAME_TABLES(CompressedMatrix, CompressedMatrix, CompressedMatrix);
DOPPIO_NAME_TABLES(Int32, int32, int32);
DOPPIO_NAME_TABLES(BaseFloat, BaseFloat, BaseFloat);
DOPPIO_NAME_TABLES(Double, double, double);
DOPPIO_NAME_TABLES(Bool, bool, bool);
DOPPIO_NAME_TABLES(Int32Vector, std::vector<int32>, std::vector<int32>);
DOPPIO_NAME_TABLES(Token, std::string, std::string);
DOPPIO_NAME_TABLES(TokenVector, std::vector<std::string>, std::vector<std::string>);
#undef DOPPIO_NAME_TABLES

}  // namespace kaldi
