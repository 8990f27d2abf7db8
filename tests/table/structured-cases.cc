// The calls on triangles, on packed and sparse matrices, and on lists of elements. Each makes such
// an operand from a dense one, and turns such a result back.

#include <algorithm>

#include "table/op-case.h"

namespace doppio::test {
namespace {

Exact Blend(const Inputs& x, int64 r, int64 c, Exact term) {
  return x.beta * x.S(r, c) + x.alpha * term;
}

/// What Sp, Tp and Sm make of A.
Exact Sym(const Input& a, int64 r, int64 c) { return a(std::max(r, c), std::min(r, c)); }
Exact Low(const Input& a, int64 r, int64 c) { return c <= r ? a(r, c) : 0; }
Exact Thin(const Input& a, int64 r, int64 c) { return a(r, c) > 1 ? a(r, c) : 0; }

template <class Real, class Space>
SpOps<Real, Space> Sp(const MatrixOps<Real, Space>& a, SpCopyType copy = kTakeLower) {
  return SpOps<Real, Space>(a, copy);
}

template <class Real, class Space>
TpOps<Real, Space> Tp(const MatrixOps<Real, Space>& a, MatrixTransposeType t = kNoTrans) {
  return TpOps<Real, Space>(a, t);
}

template <class Real, class Space>
detail::SparseIn<Real, Space> Sm(const MatrixOps<Real, Space>& a) {
  Matrix<Real> kept(a);
  for (int32 r = 0; r < a.NumRows(); ++r)
    std::replace_if(
        kept.RowData(r), kept.RowData(r) + a.NumCols(), [](Real x) { return !(x > 1); }, 0);
  return detail::SparseIn<Real, Space>(SparseMatrix<Real>(kept));
}

/// The list for a call on S.
template <class Real, class Space, class T>
auto ListFor(const MatrixOps<Real, Space>& /*s*/, const std::vector<T>& values) {
  return typename Operands<Real, Space>::template Array<T>(values);
}

/// Row r points at A's row r from the end, and every third is null.
template <class Pointer, class Mat>
auto Pointers(Mat& a) {
  std::vector<Pointer> rows(a.NumRows());
  for (int32 r = 0; r < a.NumRows(); ++r)
    rows[r] = r % 3 == 2 ? nullptr : a.RowData(a.NumRows() - 1 - r);
  return ListFor(a, rows);
}

/// Pair r is make(r).
template <class Mat, class Make>
std::vector<Int32Pair> PairPerRow(const Mat& s, Make make) {
  std::vector<Int32Pair> pairs(s.NumRows());
  for (int32 r = 0; r < s.NumRows(); ++r) pairs[r] = make(r);
  return pairs;
}

/// Pair i is (i mod half the rows, the last column): so the first half come twice, out of order.
template <class Mat>
std::vector<Int32Pair> Repeats(const Mat& s) {
  return PairPerRow(s, [&](int32 i) {
    return Int32Pair{i % ((s.NumRows() + 1) / 2), s.NumCols() - 1};
  });
}

template <class Real, class Space>
std::vector<MatrixElement<Real>> Entries(const MatrixOps<Real, Space>& s,
                                         const VectorOps<Real, Space>& weights) {
  const Vector<Real> values(weights);
  std::vector<MatrixElement<Real>> entries;
  for (const auto [r, c] : Repeats(s))
    entries.push_back({r, c, values(static_cast<int32>(entries.size()))});
  return entries;
}

Exact AddedRepeats(Inputs& x, int64 r, int64 c) {
  const int64 half = (x.rows + 1) / 2;
  if (c != x.cols - 1 || r >= half) return x.S(r, c);
  return x.S(r, c) + x.alpha * x.A(r) + (r + half < x.rows ? x.alpha * x.A(r + half) : 0);
}

#define REAL std::remove_reference_t<decltype(alpha)>
#define PACKED(...)                                                                        \
  CALL(auto& P = ONCE(Sp(S)); if (!made.timing) P.CopyFromMat(S, kTakeLower); __VA_ARGS__; \
       if (!made.timing) S.CopyFromSp(P))

constexpr Traits kSquare{.square = true};
constexpr Traits kFiniteSquare{.square = true, .finite = true};
constexpr Traits kGram{.square = true, .finite = true, .gram = true};
constexpr Traits kFinite{.finite = true};
constexpr std::array kTwo = {kMatrix, kMatrix, kAbsent, kAbsent};
constexpr std::array kThree = {kMatrix, kMatrix, kMatrix, kAbsent};

/// The roles give the dense forms of the operands, so they are no count of the bytes moved.
std::vector<OpCase> Uncounted(std::vector<OpCase> cases) {
  for (OpCase& op : cases) op.traits.sparse = true;
  return cases;
}

}  // namespace

// clang-format off
std::vector<OpCase> PackedCases() {
  return Uncounted({
    {"SetZeroAboveDiag", kUpdates, {kMatrix}, 0, CALL(S.SetZeroAboveDiag()), GIVES(Low(x.S, r, c))},
    {"SetZeroUpperDiag", kUpdates, {kMatrix}, 0, CALL(S.SetZeroUpperDiag()), GIVES(Low(x.S, r, c)), kSquare},
    {"CopyLowerToUpper", kUpdates, {kMatrix}, 0, CALL(S.CopyLowerToUpper()), GIVES(Sym(x.S, r, c)), kSquare},
    {"CopyUpperToLower", kUpdates, {kMatrix}, 0, CALL(S.CopyUpperToLower()), GIVES(x.S(std::min(r, c), std::max(r, c))), kSquare},
    {"SymAddMat2_N", kUpdates, kTwo, 0, CALL(S.SymAddMat2(alpha, A, kNoTrans, beta)),
     GIVES(c > r ? x.S(r, c) : Blend(x, r, c, SumOver(x.cols, TERM(x.A(r, i) * x.A(c, i))))), kGram},
    {"SymAddMat2_T", kUpdates, kTwo, 0, CALL(S.SymAddMat2(alpha, A, kTrans, beta)),
     GIVES(c > r ? x.S(r, c) : Blend(x, r, c, SumOver(x.cols, TERM(x.A(i, r) * x.A(i, c))))), kGram},
    {"Sp_lower", kWrites, kTwo, 0, CALL(S.CopyFromSp(Sp(A))), GIVES(Sym(x.A, r, c)), kSquare},
    {"Sp_upper", kWrites, kTwo, 0, CALL(S.CopyFromSp(Sp(A, kTakeUpper))), GIVES(x.A(std::min(r, c), std::max(r, c))), kSquare},
    {"Sp_mean", kWrites, kTwo, 0, CALL(S.CopyFromSp(Sp(A, kTakeMean))), GIVES((x.A(r, c) + x.A(c, r)) / 2), kSquare},
    {"Tp_N", kWrites, kTwo, 0, CALL(S.CopyFromTp(Tp(A))), GIVES(Low(x.A, r, c)), kSquare},
    {"Tp_T", kWrites, kTwo, 0, CALL(S.CopyFromTp(Tp(A, kTrans), kTrans)), GIVES(r <= c ? x.A(r, c) : 0), kSquare},
    {"Packed::SetZero", kWrites, {kMatrix}, 0, PACKED(P.SetZero()), GIVES(0), kSquare},
    {"Packed::SetUnit", kWrites, {kMatrix}, 0, PACKED(P.SetUnit()), GIVES(r == c ? 1 : 0), kSquare},
    {"Packed::Scale", kUpdates, {kMatrix}, 0, PACKED(P.Scale(p)), GIVES(x.p * Sym(x.S, r, c)), {.p = -1.03125, .square = true}},
    {"Packed::SetDiag", kUpdates, {kMatrix}, 0, PACKED(P.SetDiag(alpha)), GIVES(r == c ? x.alpha : Sym(x.S, r, c)), kSquare},
    {"Packed::AddToDiag", kUpdates, {kMatrix}, 0, PACKED(P.AddToDiag(alpha)), GIVES(Sym(x.S, r, c) + (r == c ? x.alpha : 0)), kSquare},
    {"Packed::ScaleDiag", kUpdates, {kMatrix}, 0, PACKED(P.ScaleDiag(p)), GIVES(Sym(x.S, r, c) * (r == c ? x.p : 1)), {.p = -1.03125, .square = true}},
    {"Packed::Trace", kWrites, {kScalar, kMatrix}, 0, CALL(result = ONCE(Sp(A)).Trace()), GIVES(SumOver(x.rows, TERM(x.A(i, i)))), kSquare},
    {"Sp::AddSp", kUpdates, kTwo, 0, PACKED(P.AddSp(alpha, ONCE(Sp(A)))), GIVES(Sym(x.S, r, c) + x.alpha * Sym(x.A, r, c)), kSquare},
    {"Sp::AddVec2", kUpdates, {kMatrix, kPerRow}, 0, PACKED(P.AddVec2(alpha, a)), GIVES(Sym(x.S, r, c) + x.alpha * x.A(r) * x.A(c)), kSquare},
    {"Sp::AddMat2", kBlends, kTwo, 0, PACKED(P.AddMat2(alpha, A, kTrans, beta)),
     GIVES(x.beta * Sym(x.S, r, c) + x.alpha * SumOver(x.cols, TERM(x.A(i, r) * x.A(i, c)))), kGram},
    {"Sp::FrobeniusNorm", kWrites, {kScalar, kMatrix}, 0, CALL(result = ONCE(Sp(A)).FrobeniusNorm()),
     GIVES(PnormOver(x.rows * x.cols, 2, TERM(Sym(x.A, i / x.cols, i % x.cols)))), kSquare},
    {"TraceSpSp", kWrites, {kScalar, kMatrix, kMatrix}, 0, CALL(result = TraceSpSp(ONCE(Sp(A)), ONCE(Sp(B)))),
     GIVES(SumOver(x.rows * x.cols, TERM(Sym(x.A, i / x.cols, i % x.cols) * Sym(x.B, i / x.cols, i % x.cols)))), kSquare},
    {"CopyDiagFromPacked", kWrites, {kPerRow, kMatrix}, 0, CALL(s.CopyDiagFromPacked(ONCE(Tp(A)))), GIVES(x.A(c, c)), kSquare},
    {"AddSpVec", kBlends, {kPerRow, kPerRow, kMatrix}, 0, CALL(s.AddSpVec(alpha, ONCE(Sp(B)), a, beta)),
     GIVES(Blend(x, r, c, SumOver(x.cols, TERM(Sym(x.B, c, i) * x.A(i))))), kSquare},
    {"AddTpVec", kBlends, {kPerRow, kPerRow, kMatrix}, 0, CALL(s.AddTpVec(alpha, ONCE(Tp(B)), kTrans, a, beta)),
     GIVES(Blend(x, r, c, SumOver(x.cols, TERM(Low(x.B, i, c) * x.A(i))))), kFiniteSquare},
    {"MulTp", kUpdates, {kPerRow, kMatrix}, 0, CALL(s.MulTp(ONCE(Tp(A)), kNoTrans)), GIVES(SumOver(x.cols, TERM(Low(x.A, c, i) * x.S(i)))), kFiniteSquare},
    {"AddMatSp", kBlends, kThree, 0, CALL(S.AddMatSp(alpha, A, kTrans, ONCE(Sp(B)), beta)),
     GIVES(Blend(x, r, c, SumOver(x.cols, TERM(x.A(i, r) * Sym(x.B, i, c))))), kFiniteSquare},
    {"AddSpMat", kBlends, kThree, 0, CALL(S.AddSpMat(alpha, ONCE(Sp(A)), B, kTrans, beta)),
     GIVES(Blend(x, r, c, SumOver(x.cols, TERM(Sym(x.A, r, i) * x.B(c, i))))), kFiniteSquare},
    {"AddMatTp", kBlends, kThree, 0, CALL(S.AddMatTp(alpha, A, kNoTrans, ONCE(Tp(B)), kTrans, beta)),
     GIVES(Blend(x, r, c, SumOver(x.cols, TERM(x.A(r, i) * Low(x.B, c, i))))), kFiniteSquare},
    {"AddTpMat", kBlends, kThree, 0, CALL(S.AddTpMat(alpha, ONCE(Tp(A)), kNoTrans, B, kTrans, beta)),
     GIVES(Blend(x, r, c, SumOver(x.cols, TERM(Low(x.A, r, i) * x.B(c, i))))), kFiniteSquare},
  });
}

std::vector<OpCase> SparseCases() {
  return Uncounted({
    {"Sparse::CopyToMat_N", kWrites, kTwo, 0, CALL(ONCE(Sm(A)).CopyToMat(&S)), GIVES(Thin(x.A, r, c))},
    {"Sparse::CopyToMat_T", kWrites, {kMatrix, kFlipped}, 0, CALL(ONCE(Sm(A)).CopyToMat(&S, kTrans)), GIVES(Thin(x.A, c, r))},
    {"Sparse::Transpose", kWrites, {kMatrix, kFlipped}, 0, CALL(decltype(Sm(A))(ONCE(Sm(A)), kTrans).CopyToMat(&S)), GIVES(Thin(x.A, c, r))},
    {"Sparse::OneHot", kWrites, {kMatrix, kPerRow}, 0, CALL(decltype(Sm(A))(ix.marks, a, S.NumCols()).CopyToMat(&S)),
     GIVES(c == x.ix.marks[r] ? x.A(r) : 0)},
    {"Sparse::OneHot_T", kWrites, {kMatrix}, 0, CALL(decltype(Sm(A))(ix.row_of_col, S.NumRows(), kTrans).CopyToMat(&S)),
     GIVES(r == x.ix.row_of_col[c] ? 1 : 0)},
    {"Sparse::SelectRows", kWrites, kTwo, 0, CALL(auto M = ONCE(Sm(A)); M.SelectRows(ix.col_of_row, M); M.CopyToMat(&S)),
     GIVES(Thin(x.A, x.ix.col_of_row[r], c)), kSquare},
    {"Sparse::Sum", kWrites, {kScalar, kMatrix}, 0, CALL(result = ONCE(Sm(A)).Sum()), GIVES(SumOver(x.rows * x.cols, TERM(Thin(x.A, i / x.cols, i % x.cols))))},
    {"Sparse::FrobeniusNorm", kWrites, {kScalar, kMatrix}, 0, CALL(result = ONCE(Sm(A)).FrobeniusNorm()),
     GIVES(PnormOver(x.rows * x.cols, 2, TERM(Thin(x.A, i / x.cols, i % x.cols))))},
    {"AddSmat_N", kUpdates, kTwo, 0, CALL(S.AddSmat(alpha, ONCE(Sm(A)))), GIVES(x.S(r, c) + x.alpha * Thin(x.A, r, c))},
    {"AddSmat_T", kUpdates, {kMatrix, kFlipped}, 0, CALL(S.AddSmat(alpha, ONCE(Sm(A)), kTrans)), GIVES(x.S(r, c) + x.alpha * Thin(x.A, c, r))},
    {"AddSmatMat_N", kBlends, {kMatrix, kLeft, kRight}, 0, CALL(S.AddSmatMat(alpha, ONCE(Sm(A)), kNoTrans, B, beta)),
     GIVES(Blend(x, r, c, SumOver(x.inner, TERM(Thin(x.A, r, i) * x.B(i, c))))), kFinite},
    {"AddSmatMat_T", kBlends, {kMatrix, kLeftFlipped, kRight}, 0, CALL(S.AddSmatMat(alpha, ONCE(Sm(A)), kTrans, B, beta)),
     GIVES(Blend(x, r, c, SumOver(x.inner, TERM(Thin(x.A, i, r) * x.B(i, c))))), kFinite},
    {"AddMatSmat_N", kBlends, {kMatrix, kLeft, kRight}, 0, CALL(S.AddMatSmat(alpha, A, ONCE(Sm(B)), kNoTrans, beta)),
     GIVES(Blend(x, r, c, SumOver(x.inner, TERM(x.A(r, i) * Thin(x.B, i, c))))), kFinite},
    {"AddMatSmat_T", kBlends, {kMatrix, kLeft, kRightFlipped}, 0, CALL(S.AddMatSmat(alpha, A, ONCE(Sm(B)), kTrans, beta)),
     GIVES(Blend(x, r, c, SumOver(x.inner, TERM(x.A(r, i) * Thin(x.B, c, i))))), kFinite},
    {"TraceMatSmat_N", kWrites, {kScalar, kMatrix, kFlipped}, 0, CALL(result = TraceMatSmat(A, ONCE(Sm(B)))),
     GIVES(SumOver(x.rows * x.cols, TERM(x.A(i) * Thin(x.B, i % x.cols, i / x.cols)))), kFinite},
    {"TraceMatSmat_T", kWrites, {kScalar, kMatrix, kMatrix}, 0, CALL(result = TraceMatSmat(A, ONCE(Sm(B)), kTrans)),
     GIVES(SumOver(x.rows * x.cols, TERM(x.A(i) * Thin(x.B, i / x.cols, i % x.cols)))), kFinite},
  });
}

std::vector<OpCase> ListCases() {
  return Uncounted({
    {"CopyRows_pointers", kWrites, kTwo, 0, CALL(S.CopyRows(ONCE(Pointers<const REAL*>(A)))), GIVES(r % 3 == 2 ? 0 : x.A(x.rows - 1 - r, c))},
    {"AddRows_pointers", kUpdates, kTwo, 0, CALL(S.AddRows(alpha, ONCE(Pointers<const REAL*>(A)))),
     GIVES(r % 3 == 2 ? x.S(r, c) : x.S(r, c) + x.alpha * x.A(x.rows - 1 - r, c))},
    {"CopyToRows", kUpdates, kTwo, 0, CALL(A.CopyToRows(ONCE(Pointers<REAL*>(S)))), GIVES((x.rows - 1 - r) % 3 == 2 ? x.S(r, c) : x.A(x.rows - 1 - r, c))},
    {"AddToRows_pointers", kUpdates, kTwo, 0, CALL(A.AddToRows(alpha, ONCE(Pointers<REAL*>(S)))),
     GIVES((x.rows - 1 - r) % 3 == 2 ? x.S(r, c) : x.S(r, c) + x.alpha * x.A(x.rows - 1 - r, c))},
    {"AddRowRanges", kUpdates, kTwo, 0,
     CALL(S.AddRowRanges(A, ONCE(ListFor(S, PairPerRow(S, [](int32 r) { return r % 4 == 0 ? Int32Pair{-1, -1} : Int32Pair{r - r % 4, r}; }))))),
     GIVES(x.S(r, c) + SumOver(r % 4, TERM(x.A(r - 1 - i, c))))},
    {"AddElements_entries", kUpdates, {kMatrix, kPerRow}, 0, CALL(S.AddElements(alpha, ONCE(Entries(S, a)))), AddedRepeats},
    {"AddElements_pairs", kUpdates, {kMatrix, kPerRow}, 0, CALL(S.AddElements(alpha, ONCE(ListFor(S, Repeats(S))), a.Data())), AddedRepeats},
    {"Lookup", kWrites, {kPerRow, kMatrix}, 0, CALL(Vector<REAL> out(s.Dim()); A.Lookup(ONCE(ListFor(A, Repeats(A))), out.Data()); s.CopyFromVec(out)),
     GIVES(x.A(c % ((x.rows + 1) / 2), x.cols - 1))},
    {"AddMatBlocks_sum", kUpdates, {kNarrow, kMatrix}, 0, CALL(S.AddMatBlocks(alpha, A)),
     GIVES(x.S(r, c) + x.alpha * SumOver(x.group, TERM(x.A(r, c + i * (x.cols / x.group))))), {.group = 3}},
    {"AddMatBlocks_T", kUpdates, {kNarrow, kFlipped}, 0, CALL(S.AddMatBlocks(alpha, A, kTrans)),
     GIVES(x.S(r, c) + x.alpha * SumOver(x.group, TERM(x.A(c + i * (x.cols / x.group), r)))), {.group = 2}},
    {"AddMatBlocks_repeat", kUpdates, {kMatrix, kNarrow}, 0, CALL(S.AddMatBlocks(alpha, A)),
     GIVES(x.S(r, c) + x.alpha * x.A(r, c % (x.cols / x.group))), {.group = 3}},
    {"Splice", kWrites, {kMatrix, kNarrow}, 0, CALL(cu::Splice(A, ONCE(ListFor(S, std::vector<int32>{-2, 0, 2})), &S)),
     GIVES(x.A(std::clamp<int64>(r + c / (x.cols / 3) * 2 - 2, 0, x.rows - 1), c % (x.cols / 3))), {.group = 3}},
    {"Copy", kWrites, kTwo, 0, CALL(cu::Copy(A, ix.row_of_col, &S)), GIVES(x.A(r, x.ix.row_of_col[c])), kSquare},
    {"Randomize", kUpdates, kTwo, 0, CALL(cu::Randomize(A, ONCE(ListFor(S, std::vector<int32>(S.NumRows() / 2, S.NumRows() - 1))), &S)),
     GIVES(r < x.rows / 2 ? x.A(x.rows - 1, c) : x.S(r, c))},
    {"EqualElementMask", kWrites, kThree, 0,
     CALL(std::conditional_t<std::is_same_v<decltype(ids), std::vector<int32>>, Matrix<REAL>, CuMatrix<REAL>> mask; A.EqualElementMask(B, &mask); S.CopyFromMat(mask)),
     GIVES(x.A(r, c) == x.B(r, c) ? 1 : 0)},
    {"ReplaceValue", kUpdates, {kFlat}, 0, CALL(s.ReplaceValue(1, alpha)), GIVES(x.S(c) == 1 ? x.alpha : x.S(c))},
    {"VecMatVec", kWrites, {kScalar, kPerRow, kPerCol, kMatrix}, 0, CALL(result = VecMatVec(a, C, b)),
     GIVES(SumOver(x.rows * x.cols, TERM(x.A(i / x.cols) * x.C(i) * x.B(i % x.cols)))), kFinite},
  });
}
// clang-format on

}  // namespace doppio::test
