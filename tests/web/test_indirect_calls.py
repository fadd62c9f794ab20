"""The interpreter's WebAssembly is rewritten for V8's sake, and must compute what it did before."""

import pytest
import wasmtime

from wayfare.web.runtime.indirect_calls import share_indirect_calls

# Its constants, offset and branch table hold 17, which is also the opcode of an indirect call.
MODULE = f"""(module
  (import "env" "memory" (memory 1 2))
  (import "env" "double" (func $double (param i32) (result i32)))
  (type $unary (func (param i32) (result i32)))
  (table funcref (elem $double $negate $seventeen))
  (func $negate (type $unary) (i32.sub (i32.const 0) (local.get 0)))
  (func $seventeen (result f64) (f64.const 17))
  (func (export "run") (param $which i32) (result i32) (local f32 i64)
    {"(block " * 18} (br_table 17 0 (local.get $which)) {")" * 18}
    (drop (f32.const 0x1.222222p-93))
    (i32.store offset=17 (i32.const 0) (call_indirect (type $unary) (i32.const 17) (local.get $which)))
    (i32.add
      (call_indirect (type $unary) (i32.load offset=17 (i32.const 0)) (i32.const 0))
      (i32.trunc_sat_f64_s (call_indirect (result f64) (i32.const 2))))))"""


def test_a_rewritten_module_gives_the_same_answers_with_one_indirect_call_for_each_signature():
    rewritten = share_indirect_calls(bytes(wasmtime.wat2wasm(MODULE)))
    store, i32 = wasmtime.Store(), wasmtime.ValType.i32()
    memory = wasmtime.Memory(store, wasmtime.MemoryType(wasmtime.Limits(1, 2)))
    double = wasmtime.Func(store, wasmtime.FuncType([i32], [i32]), lambda value: 2 * value)
    run = wasmtime.Instance(store, wasmtime.Module(store.engine, rewritten), [memory, double]).exports(store)["run"]

    assert (run(store, 0), run(store, 1)) == (4 * 17 + 17, -2 * 17 + 17)
    with pytest.raises(wasmtime.Trap, match="type mismatch"):
        run(store, 2)
    assert rewritten.count(b"\x11\x00\x00") == 1  # call_indirect $unary


def test_an_instruction_that_it_does_not_know_stops_the_build():
    with pytest.raises(ValueError, match="unknown instruction fd0c"):
        share_indirect_calls(
            bytes(wasmtime.wat2wasm(MODULE.replace("f32.const 0x1.222222p-93", "v128.const i64x2 0 0")))
        )
