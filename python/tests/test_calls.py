"""Arguments, results and state."""

import pickle
import sys
import tracemalloc
from typing import Any

import ml_dtypes
import numpy as np
from common import ROOT, Case, integers, sizes

import tosa_aot

A = integers([[1, 2, 3], [4, 5, 6]])
B = 10 * A


class Calls(Case):
    def test_inputs_go_by_position_or_by_name(self) -> None:
        pair = sizes()
        by_names = pair.run({"b": B, "a": A})
        self.assertEqual(list(by_names), [port.name for port in pair.outputs])
        for total, both in pair(A, B), pair(A, b=B), pair(b=B, a=A), by_names.values():
            self.assert_same(total, A + B)
            self.assert_same(both, np.concatenate([A, B]))

    def test_a_name_that_repeats_gets_a_suffix(self) -> None:
        port = 'tensor<i32> {ml_program.identifier = "x"}'
        text = f"""func.func @main(%a: {port}, %b: {port}) -> ({port}, {port}) {{
          return %b, %a : tensor<i32>, tensor<i32>
        }}"""
        results = tosa_aot.compile(text.encode()).run({"x": np.int32(1), "x_1": np.int32(2)})
        self.assertEqual(results, {"x": 2, "x_1": 1})

    def test_each_call_has_its_own_shapes_and_results(self) -> None:
        pair, rows = sizes(), np.arange(240, dtype=np.int32).reshape(80, 3)
        rows.flags.writeable = False
        results = {count: pair(rows[:count], rows[:count])[0] for count in (3, 80, 0, 1)}
        for count, total in results.items():
            self.assert_same(total, 2 * rows[:count])

    def test_a_result_has_the_shape_that_the_call_measured(self) -> None:
        cut, rows = sizes().functions["cut"], np.arange(15, dtype=np.int32).reshape(3, 5)
        for count in 2, 5, 0, 4:
            result = cut(rows, np.int32(count))
            self.assert_same(result, rows[:, :count])
            self.assertIsNone(result.base)

    def test_bad_data_raises_and_the_model_goes_on(self) -> None:
        cut, rows = sizes().functions["cut"], integers([[1, 2, 3, 4, 5]])
        with self.assertRaisesRegex(tosa_aot.RunError, "set_dimension_size") as raised:
            cut(rows, np.int32(6))
        copy = pickle.loads(pickle.dumps(raised.exception))
        self.assertEqual((copy.status, str(copy)), (4, str(raised.exception)))
        self.assert_same(cut(rows, np.int32(1)), integers([[1]]))

    def test_state_stays_in_its_context_until_a_reset(self) -> None:
        model, step = sizes(), integers([1, 2])
        count = model.functions["count"]
        count(step)
        self.assert_same(count(step), integers([102, 204]))
        self.assert_same(model.new_context(threads=1).functions["count"](step), integers([101, 202]))
        model.reset()
        del model
        self.assert_same(count(step), integers([101, 202]))

    def test_a_state_grows_by_pieces_of_any_length(self) -> None:
        text = b"""func.func @main(%piece: tensor<?xi32> {ml_program.identifier = "piece"},
                                   %past: tensor<?xi32> {ml_program.identifier = "past"})
            -> (tensor<?xi32> {ml_program.identifier = "all"}, tensor<?xi32> {ml_program.identifier = "present"}) {
          %all = stablehlo.concatenate %past, %piece, dim = 0 : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
          return %all, %all : tensor<?xi32>, tensor<?xi32>
        }"""
        model = tosa_aot.compile(text, input_shape={"piece": [(1, 4)], "past": [(0, 4)]}, state={"present": "past"})
        numbers = np.arange(7, dtype=np.int32)
        for start, end in (0, 1), (1, 4), (4, 6):
            self.assert_same(model(numbers[start:end]), numbers[:end])
        self.assertRaises(tosa_aot.RunError, model, numbers[6:])
        model.reset()
        self.assert_same(model(numbers[6:]), numbers[6:])

    def test_each_type_has_its_dtype(self) -> None:
        dtypes: dict[str, Any] = {
            **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
            **{f"ui{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
            **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
            "i1": bool,
            "i4": np.int8,
            "i48": np.int64,
            "bf16": ml_dtypes.bfloat16,
            "f8E4M3FN": ml_dtypes.float8_e4m3fn,
            "f8E5M2": ml_dtypes.float8_e5m2,
            "complex<f32>": np.complex64,
            "complex<f64>": np.complex128,
        }
        types = [f"tensor<3x{element}>" for element in dtypes]
        arguments = ", ".join(f"%x{at}: {ty}" for at, ty in enumerate(types))
        text = f"""func.func @main({arguments}) -> ({", ".join(types)}) {{
          return {", ".join(f"%x{at}" for at in range(len(types)))} : {", ".join(types)}
        }}"""
        arrays = [np.array([0, 1, 3]).astype(dtype) for dtype in dtypes.values()]
        for result, array in zip(tosa_aot.compile(text.encode())(*arrays), arrays, strict=True):
            self.assert_same(result, array)

    def test_complex_arrays_vary_too(self) -> None:
        text = b"""func.func @main(%z: tensor<?xcomplex<f32>>) -> tensor<?xcomplex<f32>> {
          %square = stablehlo.multiply %z, %z : tensor<?xcomplex<f32>>
          return %square : tensor<?xcomplex<f32>>
        }"""
        numbers = np.array([1j, 2 + 1j, 3], np.complex64)
        self.assert_same(tosa_aot.compile(text, input_shape=[(1, 8)])(numbers), numbers * numbers)

    def test_a_call_allocates_its_results_alone_and_keeps_nothing(self) -> None:
        text = b"""func.func @main(%x: tensor<1000000xi8>) -> tensor<1000000xi8> {
          %y = stablehlo.not %x : tensor<1000000xi8>
          return %y : tensor<1000000xi8>
        }"""
        model, given = tosa_aot.compile(text), np.zeros(1_000_000, np.int8)
        references = sys.getrefcount(given)
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        for _ in range(3):
            model(given)
        kept, peak = tracemalloc.get_traced_memory()
        self.assertEqual((kept // given.nbytes, peak // given.nbytes), (0, 1))
        self.assertEqual(sys.getrefcount(given), references)

    def test_ports_describe_the_tensors(self) -> None:
        self.assertEqual(sizes().inputs[0], tosa_aot.Port("a", np.dtype(np.int32), (80, 3), (0, 3), None, None))
        self.assertIn("pair(a: int32[0..80, 3], b: int32[0..80, 3]) -> (", repr(sizes()))
        [scores] = tosa_aot.compile(ROOT / "tests/binaries/int8.tflite").outputs
        self.assertEqual((scores.scale, scores.zero_point), (1 / 256, -128))


class WrongCalls(Case):
    def refused(self, kind: type[Exception], message: str, /, *arrays: Any, **named: Any) -> None:
        pair = sizes()
        with self.assertRaises(kind) as raised:
            pair(*arrays, **named)
        self.assertIn(message, str(raised.exception))
        self.assert_same(pair(A, B)[0], A + B)

    def test_names(self) -> None:
        self.refused(TypeError, "missing 'b': the function 'pair' takes ('a', 'b')", A)
        self.refused(TypeError, "missing 'a':", b=B)
        self.refused(TypeError, "3 inputs are too many", A, B, B)
        self.refused(TypeError, "no input is named 'self'", A, self=B)
        self.refused(TypeError, "no input is named 'c'", A, B, c=B)
        self.refused(TypeError, "'a' is given both by position and by name", A, a=A)

    def test_types(self) -> None:
        self.refused(TypeError, "the input 'b' must be int32, not float32", A, B.astype(np.float32))
        self.refused(TypeError, "the input 'b' must be int32, not >i4", A, B.astype(">i4"))
        self.refused(TypeError, "the input 'a' must be a NumPy array of int32, not list", A.tolist(), B)

    def test_shapes(self) -> None:
        self.refused(ValueError, "the input 'a' must have the shape (0..80, 3), not (6,)", A.ravel(), B)
        self.refused(ValueError, "not (3, 2)", A.reshape(3, 2), B)
        self.refused(ValueError, "not (81, 3)", A, np.zeros((81, 3), np.int32))
        self.refused(ValueError, "the model refuses the shapes 'a' (2, 3), 'b' (1, 3): ", A, B[:1])

    def test_layouts(self) -> None:
        for scattered in np.asfortranarray(A), A[::-1], np.broadcast_to(A[0], (2, 3)):
            self.refused(ValueError, "the input 'a' is not C-contiguous", scattered, B)
        shifted = np.frombuffer(bytes(25), np.int32, offset=1).reshape(2, 3)
        self.refused(ValueError, "the input 'a' is not aligned", shifted, B)
