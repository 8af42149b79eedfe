"""Prints the time of whole calls to models that do next to nothing, which bounds what the package adds."""

import timeit

import numpy as np

import tosa_aot

ARITHMETIC = """func.func @main(%a: {0} {{ml_program.identifier = "a"}}, %b: {0} {{ml_program.identifier = "b"}},
                            %c: {0} {{ml_program.identifier = "c"}}) -> ({0}, {0}) {{
  %sum = stablehlo.add %a, %b : {0}
  %product = stablehlo.multiply %b, %c : {0}
  return %sum, %product : {0}, {0}
}}"""
NEGATE = b"""func.func @main(%a: tensor<1x8xf32>) -> tensor<1x8xf32> {
  %negative = stablehlo.negate %a : tensor<1x8xf32>
  return %negative : tensor<1x8xf32>
}"""
CALLS = 200


def main() -> None:
    shape: list[tosa_aot.Extent] = [(1, 16), (1, 512)]
    names = {
        "x": np.ones((1, 8), np.float32),
        "single": tosa_aot.compile(NEGATE),
        "fixed": tosa_aot.compile(ARITHMETIC.format("tensor<1x8xf32>").encode()),
        "varying": tosa_aot.compile(
            ARITHMETIC.format("tensor<?x?xf32>").encode(), input_shape=dict.fromkeys("abc", shape)
        ),
    }
    forms = "(x, x, x)", "(a=x, b=x, c=x)", ".run({'a': x, 'b': x, 'c': x})"
    for call in "single(x)", *(model + form for model in ("fixed", "varying") for form in forms):
        seconds = np.median(timeit.repeat(call, number=CALLS, repeat=2001, globals=names))
        print(f"{seconds / CALLS * 1e6:5.2f} µs  {call}")


if __name__ == "__main__":
    main()
