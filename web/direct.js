// Calls between JavaScript and Python through CPython's C API, for the few that every frame makes. Pyodide's own calls
// convert any value, and with cold caches that generality is a tenth of a frame's CPU.

const METH_FASTCALL = 0x80;

/** `core` is an interpreter's Emscripten module. Call this after its snapshot, which must hold nothing that this adds. */
export function bind(core) {
  let definition; // The PyMethodDef of every builtin. Each has its function as `self`.

  function call(self, args, count) {
    try {
      const first = count > 0 ? core._PyLong_AsLong(core.HEAPU32[args >>> 2]) : 0;
      const second = count > 1 ? core._PyLong_AsLong(core.HEAPU32[(args >>> 2) + 1]) : 0;
      return core._PyLong_FromLong(core._JsProxy_Val(self)(first, second));
    } catch (error) {
      core.handle_js_error(error);
      return 0;
    }
  }

  return {
    /** Gives Python a builtin that calls `action`, which takes up to two int32s and returns one, or nothing for 0. */
    builtin(action) {
      if (!definition) {
        const words = [core.stringToNewUTF8("direct"), core.addFunction(call, "iiii"), METH_FASTCALL, 0];
        definition = core._malloc(4 * words.length);
        core.HEAPU32.set(words, definition >>> 2);
      }
      const self = core._JsProxy_create(action), builtin = core._PyCFunction_NewEx(definition, self, 0);
      const proxy = core._python2js(builtin); // Pyodide destroys it when Python is given it as a call's result.
      core._Py_DecRef(builtin);
      core._Py_DecRef(self);
      return proxy;
    },

    /** Gives a function that calls a Python one with a float. That is then kept for good. */
    callback(proxy) {
      const target = core.PyProxy_getPtr(proxy);
      core._Py_IncRef(target);
      return (number) => {
        let result;
        try {
          const argument = core._PyFloat_FromDouble(number);
          result = core._PyObject_CallOneArg(target, argument);
          core._Py_DecRef(argument);
          core._Py_DecRef(result);
        } catch (error) {
          core.API.fatal_error(error);
        }
        if (!result) core._pythonexc2js(); // It throws what Python raised.
      };
    },
  };
}
