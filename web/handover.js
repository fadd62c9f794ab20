// PyScript's `interpreter`. It gives PyScript the Pyodide that page.js is already starting.

export const interpreter = Promise.withResolvers();
export const loadPyodide = () => interpreter.promise;
