/// Operations of your own: one functor, run in one pass over memory, on the CPU or the GPU.
///
/// An *input* is a matrix, Transposed(A), RowVector(v), ColVector(v) or a CuScalar; in a call on
/// vectors it is a vector or a CuScalar. The functor gets one number from each, in its precision.
/// Sizes are checked and overlap is allowed as in MatrixOps, and a CuGraph records these calls.
/// Name the file that makes them in CMake's doppio_fused_sources; docs/fused.md is the guide.
#pragma once

#ifdef __CUDACC__
// Where GPU code calls a function that lacks DOPPIO_HD, nvcc would only warn, and leave it out.
#pragma nv_diag_error 20011, 20013, 20014, 20015
#endif

#include <string_view>

#include "doppio/cudamatrix/cu-matrix-lib.h"
#include "doppio/fused/checks.h"
#include "doppio/kernels/cpu/map-rows.h"
#include "doppio/runtime/hand-over.h"

#ifdef __CUDACC__
#include "doppio/kernels/cuda/map-rows.cuh"
#include "doppio/kernels/cuda/map.cuh"
#include "doppio/kernels/cuda/reduce-all.cuh"
#include "doppio/kernels/cuda/reduce-cols.cuh"
#include "doppio/kernels/cuda/reduce-rows.cuh"

// A program may use one functor in files of both kinds, whose calls the linker must not merge.
#define DOPPIO_FUSED_TARGETS cpu_and_gpu
#else
#define DOPPIO_FUSED_TARGETS cpu_only
#endif

namespace doppio {
namespace detail::fused {
inline namespace DOPPIO_FUSED_TARGETS {

/// Whether the types involve a lambda, by the way that nvcc spells one.
template <class... Types>
constexpr bool NamesLambda() {
  return std::string_view(__PRETTY_FUNCTION__).find("lambda []") != std::string_view::npos;
}

/// The back end of dispatch.h that compiles the engines along with the caller.
struct Inlined {
  template <class... Args>
  static void Run(Host /*space*/, [[maybe_unused]] const Args&... args) {
#ifndef __CUDA_ARCH__
    kernels::cpu::Execute(args...);
#endif
  }

  template <class... Args>
  static void Run(Device space, const Args&... args) {
#ifdef __CUDACC__
    const auto on_gpu = [&] {
      static_assert(!NamesLambda<Args...>(),
                    "doppio::fused: nvcc cannot send a lambda to the GPU; write a struct whose "
                    "operator() has DOPPIO_HD");
      if constexpr (!NamesLambda<Args...>()) kernels::cuda::Execute(args...);
    };
#else
    const auto on_gpu = [&] { FailWithoutNvcc(space.call); };
#endif
    HandOver(space, on_gpu, [=] { Run(Host{}, args...); });
  }
};

template <class Reducer, class... In, class Functor>
auto ReducingWith(const Functor& term) {
  return Reducing<RuleOf<Reducer, Functor, ValueOf<In>...>, Functor>{{}, term};
}

template <class In>
Stored StoredOf(const In& in) {
  return {InputOf<In>::kKind, AsInput(&in).view.shape};
}

template <class Space, class Engine, class Op, class Real, class... In>
void RunMap(const char* call, Engine engine, const Op& op, View<Real> out, const In&... in) {
  CheckInputs(call, out.shape, {StoredOf(in)...});
  [&](auto... operands) {
    kernels::DispatchMap<Inlined>(Space(call), engine, op, out, operands...);
  }(OperandOf(AsInput(&in), out.shape)...);
}

/// A value for each row, or else for each column.
template <bool kForRows, class Reducer, class Functor, class Real, class Space, class... In>
void ReduceLines(const char* call, const Functor& term, VectorOps<Real, Space>* out,
                 const In&... in) {
  if constexpr (CheckReducedKinds<Space, false, In...>()) {
    if constexpr (CheckStoredReduction<Real, Reducer, Functor, In...>()) {
      const Shape shape = SharedShape(call, {StoredOf(in)...});
      CheckResultDim(call, out->Dim(), kForRows ? shape.rows : shape.cols,
                     kForRows ? "rows" : "columns");
      // Only the engine for columns reads a transposed operand, so such rows become columns.
      constexpr bool kFlipped = kForRows && (kIsOfKind<In, Kind::kTransposed> || ...);
      using Engine = std::conditional_t<kForRows && !kFlipped, kernels::ReduceRowsEngine,
                                        kernels::ReduceColsEngine>;
      const Shape work = kFlipped ? Shape{shape.cols, shape.rows} : shape;
      [&](auto... operands) {
        kernels::DispatchReduce<Inlined>(Space(call), Engine{}, ReducingWith<Reducer, In...>(term),
                                         ops::Assign{}, out->Data(), out->Dim(), work, operands...);
      }(OperandOf<kFlipped>(AsInput(&in), work)...);
    }
  }
}

template <class Real>
struct Convert {
  template <class State>
  DOPPIO_HD Real operator()(State state) const {
    return static_cast<Real>(state);
  }
};

}  // namespace DOPPIO_FUSED_TARGETS
}  // namespace detail::fused

namespace fused {

/// The input whose element (r, c) is A(c, r).
template <class Real, class Space>
auto Transposed(const MatrixOps<Real, Space>& a) {
  return detail::fused::Input<detail::fused::Kind::kTransposed, Real, Space>{a.View()};
}

/// The input that has v as each of its rows: element (r, c) is v(c).
template <class Real, class Space>
auto RowVector(const VectorOps<Real, Space>& v) {
  return detail::fused::Input<detail::fused::Kind::kRowVector, Real, Space>{v.View()};
}

/// The input that has v as each of its columns: element (r, c) is v(r).
template <class Real, class Space>
auto ColVector(const VectorOps<Real, Space>& v) {
  return detail::fused::Input<detail::fused::Kind::kColVector, Real, Space>{v.View()};
}

inline namespace DOPPIO_FUSED_TARGETS {

/// out(r, c) = f(in(r, c)...), for a matrix or a vector.
template <class Functor, class Out, class... In>
void Map(Functor f, Out&& out, const In&... in) {
  namespace d = detail::fused;
  using Target = std::remove_pointer_t<std::decay_t<Out>>;
  constexpr bool kOnVectors = d::kIsOfKind<Target, d::Kind::kVector, d::Kind::kScalar>;
  constexpr bool kIsTarget = std::is_pointer_v<std::decay_t<Out>> && !std::is_const_v<Target> &&
                             (kOnVectors || d::kIsOfKind<Target, d::Kind::kMatrix>);
  static_assert(kIsTarget,
                "doppio::fused: after the functor comes a pointer to the result: a dense matrix or "
                "a vector that is not const");
  if constexpr (kIsTarget) {
    using Space = typename d::InputOf<Target>::Space;
    if constexpr (d::CheckKinds<Space, kOnVectors, In...>()) {
      if constexpr (d::CheckFunctor<Functor, d::ValueOf<Target>, d::ValueOf<In>...>()) {
        d::RunMap<Space>("fused::Map", detail::kernels::MapEngine{}, f, out->View(), in...);
      }
    }
  }
}

/// Calls f(row) for each row. That may call row.NumCols() and row.Reduce(reducer, term), and
/// returns a function g. Then out(r, c) = g(in(r, c)...).
template <class Functor, class Real, class Space, class... In>
void MapRows(Functor f, MatrixOps<Real, Space>* out, const In&... in) {
  namespace d = detail::fused;
  constexpr bool kByRows = (!d::kIsOfKind<In, d::Kind::kTransposed> && ...);
  static_assert(kByRows, "doppio::fused: MapRows takes no Transposed input; transpose a copy");
  static_assert(std::is_trivially_copyable_v<Functor>,
                "doppio::fused: the functor must be a struct of plain data");
  if constexpr (d::CheckReducedKinds<Space, false, In...>() && kByRows) {
    d::RunMap<Space>("fused::MapRows", detail::kernels::MapRowsEngine{},
                     d::OnRows<Functor, Real, d::ValueOf<In>...>{f}, out->View(), in...);
  }
}

/// out(r) = the reduction of term(in(r, c)...) over the row.
template <class Reducer, class Functor, class Real, class Space, class... In>
void ReduceRows(Reducer /*reducer*/, Functor term, VectorOps<Real, Space>* out, const In&... in) {
  detail::fused::ReduceLines<true, Reducer>("fused::ReduceRows", term, out, in...);
}

/// out(c) = the reduction of term(in(r, c)...) over the column.
template <class Reducer, class Functor, class Real, class Space, class... In>
void ReduceCols(Reducer /*reducer*/, Functor term, VectorOps<Real, Space>* out, const In&... in) {
  detail::fused::ReduceLines<false, Reducer>("fused::ReduceCols", term, out, in...);
}

/// Returns the reduction of term(in(r, c)...) over all elements, for which it waits.
template <class Reducer, class Functor, class First, class... In>
auto ReduceAll(Reducer /*reducer*/, Functor term, const First& first, const In&... in) {
  namespace d = detail::fused;
  using Space = typename d::InputOf<First>::Space;
  if constexpr (d::CheckTotal<Space, Reducer, Functor, First, In...>()) {
    constexpr const char* kCall = "fused::ReduceAll";
    const detail::Shape shape = d::SharedShape(kCall, {d::StoredOf(first), d::StoredOf(in)...});
    return detail::kernels::DispatchTotal<d::Inlined>(
        Space(kCall), d::ReducingWith<Reducer, First, In...>(term), shape,
        d::OperandOf(d::AsInput(&first), shape), d::OperandOf(d::AsInput(&in), shape)...);
  } else {
    return 0;
  }
}

/// As ReduceAll, but the result stays on the device, so a CuGraph can record the call.
template <class Reducer, class Functor, class Real, class... In>
void ReduceAllInto(Reducer /*reducer*/, Functor term, CuScalar<Real>* out, const In&... in) {
  namespace d = detail::fused;
  if constexpr (d::CheckReducedKinds<detail::Device, !d::kHasMatrix<In...>, In...>()) {
    if constexpr (d::CheckStoredReduction<Real, Reducer, Functor, In...>()) {
      const detail::Device space("fused::ReduceAllInto");
      const detail::Shape shape = d::SharedShape(space.call, {d::StoredOf(in)...});
      const auto op = d::ReducingWith<Reducer, In...>(term);
      using State = typename decltype(op)::State;
      const auto reduce_into = [&](State* total) {
        detail::kernels::DispatchTotalInto<d::Inlined>(space, op, total, shape,
                                                       d::OperandOf(d::AsInput(&in), shape)...);
      };
      if constexpr (std::is_same_v<State, Real>) {
        reduce_into(out->Data());
      } else {
        const detail::Buffer total(sizeof(State), space);
        reduce_into(total.As<State>());
        d::Inlined::Run(space, detail::kernels::MapEngine{}, d::Convert<Real>{}, out->View(),
                        detail::PerRow<State>{total.As<State>(), 0});
      }
    }
  }
}

}  // namespace DOPPIO_FUSED_TARGETS
}  // namespace fused
}  // namespace doppio

#undef DOPPIO_FUSED_TARGETS
