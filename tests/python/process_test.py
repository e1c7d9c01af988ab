# SPDX-License-Identifier: Apache-2.0
# The package within a process: the GIL, signals, fork, exit, and no JAX.

import pytest

# So many steps of a loop that the compiler cannot shorten, and a sum that takes threads.
PRELUDE = '''
import os, signal, sys, threading, time
import numpy as np
import tenzr
SPIN = """func.func @main(%n: tensor<i64>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0> : tensor<i64>
  %one = stablehlo.constant dense<1> : tensor<i64>
  %start = stablehlo.constant dense<1.0> : tensor<f32>
  %r:2 = stablehlo.while(%i = %zero, %x = %start) : tensor<i64>, tensor<f32>
  cond {
    %more = stablehlo.compare LT, %i, %n : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : tensor<i64>
    %y = stablehlo.cosine %x : tensor<f32>
    stablehlo.return %next, %y : tensor<i64>, tensor<f32>
  }
  return %r#1 : tensor<f32>
}"""
DOUBLE = """func.func @main(%x: tensor<1000000xf32>) -> tensor<1000000xf32> {
  %0 = stablehlo.add %x, %x : tensor<1000000xf32>
  return %0 : tensor<1000000xf32>
}"""
spin, double, ones = tenzr.load(SPIN), tenzr.load(DOUBLE), np.ones(1000000, np.float32)
spin(1)
'''


def test_other_threads_run_during_a_call(python):
    """The main thread could not go on if the endless call held the GIL."""
    python(f"""{PRELUDE}
threading.Thread(target=spin, args=(2**62,), daemon=True).start()
time.sleep(0.1)
assert spin(0) == [1]
""")


@pytest.mark.parametrize("work", ["spin(100)", "double(ones)", "tenzr.load(SPIN)(1)"])
def test_python_exits_while_a_daemon_thread_calls_or_compiles(python, work):
    python(f"""{PRELUDE}
def repeat():
    while True:
        {work}
for _ in range(3):
    threading.Thread(target=repeat, daemon=True).start()
time.sleep(0.1)
""")


def test_ctrl_c_works_between_calls(python):
    code = f"""{PRELUDE}
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    while True:
        spin(10000)
except KeyboardInterrupt:
    print(spin(0)[0])
"""
    assert python(code) == "1.0\n"


def test_a_forked_child_calls_and_compiles(python):
    python(f"""{PRELUDE}
double(ones)
if os.fork() == 0:
    os._exit(0 if double(ones)[0][-1] == tenzr.load(DOUBLE)(ones)[0][-1] == 2 else 1)
assert os.wait()[1] == 0 and double(ones)[0][-1] == 2
""")


def test_only_jit_and_export_need_jax(python):
    code = f"""{PRELUDE}
assert "jax" not in sys.modules
sys.modules["jax"] = None
try:
    tenzr.jit(abs)
except ImportError as error:
    print(error)
"""
    assert python(code) == "tenzr.jit needs JAX: pip install jax\n"
